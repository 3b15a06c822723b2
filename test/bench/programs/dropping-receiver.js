/** `node dropping-receiver.js protobuf|spans|lines`: an OTLP/HTTP server that goes that far, and drops the result. */
import http from "node:http";
import { Batch } from "../../../dist/collector/decode/batch.js";
import { REQUEST_TYPES } from "../../../dist/collector/decode/schema.js";
import { SegmentWriter } from "../../../dist/exporters/format/segment-writer.js";

const stage = process.argv[2];
const segment = new SegmentWriter(() => {}, { session: "bench", role: "open", plain: true });

const server = http.createServer(async (request, response) => {
  const decoded = REQUEST_TYPES.traces.decode(Buffer.concat(await request.toArray()));
  const batch = new Batch();
  if (stage !== "protobuf") batch.add(decoded, "traces");
  if (stage === "lines") for (const span of batch.spans) segment.write(span);
  response.setHeader("content-type", "application/x-protobuf").end();
});
// A connection stays idle while the other servers take their turns.
server.keepAliveTimeout = 0;
server.listen(0, "127.0.0.1", () => console.log(JSON.stringify({ port: server.address().port })));
