/** `node dropping-receiver.js protobuf|spans`: an OTLP/HTTP server that decodes that far, and drops the result. */
import http from "node:http";
import { Batch } from "../../../dist/collector/decode/batch.js";
import { REQUEST_TYPES } from "../../../dist/collector/decode/schema.js";

const server = http.createServer(async (request, response) => {
  const decoded = REQUEST_TYPES.traces.decode(Buffer.concat(await request.toArray()));
  if (process.argv[2] === "spans") new Batch().add(decoded, "traces");
  response.setHeader("content-type", "application/x-protobuf").end();
});
// A connection stays idle while the other servers take their turns.
server.keepAliveTimeout = 0;
server.listen(0, "127.0.0.1", () => console.log(JSON.stringify({ port: server.address().port })));
