/** A provider that answers at once, with the turn that the `x-turn` header names. Prints its port. */
import http from "node:http";
import { completion, TURNS } from "./conversation.js";

const bodies = Array.from({ length: TURNS }, (_, turn) => completion(turn));
const server = http.createServer((request, response) => {
  request.resume().on("end", () => {
    response.setHeader("content-type", "application/json");
    response.end(bodies[request.headers["x-turn"]]);
  });
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
// Its stdin closes however the benchmark ends.
process.stdin.resume().on("end", () => process.exit());
