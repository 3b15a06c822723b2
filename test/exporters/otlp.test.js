import { expect } from "chai";
import { readOtlpFile } from "../../dist/collector/otlp-file.js";
import { otlpLines } from "../../dist/exporters/otlp/batches.js";
import { sendSpans } from "../../dist/exporters/otlp/send.js";
import { plain, TRACE_ID } from "../collector/fixtures.js";
import { startServer } from "../support/servers.js";

const values = {
  numbers: [0, -3, 0.5, 2 ** 53 - 1, 2 ** 53, 2 ** 63, -(2 ** 70), 1e300],
  nested: { intValue: 7, none: null, list: [[], {}, false] },
  text: '{"intValue":1} \ud800',
};
const ids = { traceId: TRACE_ID, spanId: "eee19b7ec3c1b174" };
const span = {
  ...ids,
  name: "span",
  kind: 3,
  start: "1767225600000000001",
  end: "18446744073709551615",
  status: { code: 2, message: "no" },
  attributes: { ...values, unset: undefined },
  events: [{ name: "event", time: "5", attributes: values }],
  links: [{ ...ids, attributes: values }],
  dropped: { attributes: 1, events: 2, links: 3 },
  resource: values,
  scope: { name: "app", version: "1" },
};
const outgoing = { spans: [span], derive: () => ({}) };

describe("OTLP JSON", () => {
  it("changes no value, in a file or on the way to a backend", async () => {
    const backend = await startServer((_, response) => response.end("{}"));
    await sendSpans(outgoing, new URL(backend.url));
    for (const text of [[...otlpLines(outgoing)].join(""), String(backend.requests[0].body)]) {
      expect(readOtlpFile(Buffer.from(text), "file").spans).to.eql([plain(span)]);
      expect(text).to.include('{"intValue":"9007199254740991"}').and.include('{"doubleValue":1e+300}');
    }
  });
});
