/** A provider that answers at once, with the turn that the `x-turn` header names. Prints its port. */
import http from "node:http";
import { completion, completionEvents, SCENARIOS } from "./conversation.js";

/** With no gap, the agent would read a whole stream as three chunks. A timer cannot wait this briefly. */
const CHUNK_GAP_MS = 0.15;
const neverChanges = new Int32Array(new SharedArrayBuffer(4));

const bodies = Array.from({ length: SCENARIOS.growing.turns }, (_, turn) => completion(turn));
const streams = Array.from({ length: SCENARIOS.streams.turns }, (_, turn) => completionEvents(turn));

const server = http.createServer((request, response) => {
  request.resume().on("end", async () => {
    const { accept, "x-turn": turn = 0 } = request.headers;
    const isStream = accept === "text/event-stream";
    response.setHeader("content-type", isStream ? accept : "application/json");
    if (!isStream) return response.end(bodies[turn]);
    for (const event of streams[turn]) {
      await new Promise((sent) => response.write(event, sent));
      Atomics.wait(neverChanges, 0, 0, CHUNK_GAP_MS);
    }
    response.end();
  });
});
// On a busy machine an agent can stall for seconds, and then reuse a connection that is just being closed.
server.keepAliveTimeout = 0;
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
// Its stdin closes however the benchmark ends.
process.stdin.resume().on("end", () => process.exit());
