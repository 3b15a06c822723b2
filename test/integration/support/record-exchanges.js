import { EventEmitter, once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { rewind, startRewind, writeFiles } from "../../support/cli.js";
import { startServer } from "../../support/servers.js";

const CLIENT = fileURLToPath(new URL("exchange-client.js", import.meta.url));
const COMMAND = ["--", "node", CLIENT, "requests.json"];
const PIECES = 12;

export function responseBytes({ body, bodyBase64 }) {
  return bodyBase64 ? Buffer.from(bodyBase64, "base64") : Buffer.from(body);
}

/** Where the server ends each write: uneven, and blind to lines and characters. */
export function cutsOf(bytes) {
  const cuts = Array.from({ length: PIECES }, (_, index) => Math.ceil(bytes.length * ((index + 1) / PIECES) ** 2));
  return [...new Set(cuts)];
}

/** Records the exchanges from loopback as one session, then replays it with the server stopped. */
export async function recordAndReplay(exchanges, id, cwd) {
  const requests = exchanges.map(({ request: { url, ...init } }) => {
    const { pathname, search } = new URL(url);
    return { ...init, body: init.body || undefined, path: pathname + search };
  });
  writeFiles(cwd, { "requests.json": JSON.stringify(requests) });

  const client = new EventEmitter();
  const server = await startServer(async (_request, response, call) => {
    const { status, headers } = exchanges[call].response;
    const bytes = responseBytes(exchanges[call].response);
    response.writeHead(status, headers);
    let sent = 0;
    for (const cut of cutsOf(bytes)) {
      response.write(bytes.subarray(sent, cut));
      sent = cut;
      // Waiting for the client keeps the socket from merging two writes.
      await once(client, `${call} ${cut}`);
    }
    response.end();
  });

  const options = { cwd, env: server.keyless };
  const recording = startRewind(["record", "--id", id, ...COMMAND], options);
  createInterface(recording.child.stdout).on("line", (line) => {
    const { call, received } = JSON.parse(line);
    client.emit(`${call} ${received}`);
  });
  const recorded = await recording.done.finally(server.close);
  const replayed = await rewind(["replay", id, ...COMMAND], options);
  return { requests: server.requests, recorded: withResponses(recorded), replayed: withResponses(replayed) };
}

/** Adds what the client saw of each call: its head, its bytes, and where each chunk ended. */
function withResponses(result) {
  const responses = [];
  for (const line of result.stdout.split("\n").filter(Boolean)) {
    const { call, head, received, chunk } = JSON.parse(line);
    responses[call] ??= { ...head, bytes: Buffer.alloc(0), cuts: [] };
    if (head) continue;
    responses[call].bytes = Buffer.concat([responses[call].bytes, Buffer.from(chunk, "base64")]);
    responses[call].cuts.push(received);
  }
  return { ...result, responses };
}
