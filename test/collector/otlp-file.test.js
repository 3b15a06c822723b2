import { gzipSync } from "node:zlib";
import {
  JsonLogsSerializer,
  JsonTraceSerializer,
  ProtobufLogsSerializer,
  ProtobufTraceSerializer,
} from "@opentelemetry/otlp-transformer";
import { expect } from "chai";
import fc from "fast-check";
import { readOtlpFile } from "../../dist/collector/otlp-file.js";
import { encodeContent } from "../../dist/exporters/content-encoding.js";
import { fromSdkSpan } from "../../dist/exporters/sdk-span.js";
import { RewindError } from "../../dist/src/base/errors.js";
import { jsonRequest, nested, plain, sdkLogs, sdkSpans, TRACE_ID } from "./fixtures.js";

const read = (content) => readOtlpFile(Buffer.from(content), "file");

const zstd = (content) => encodeContent(Buffer.from(content), "zstd");

function framed(...requests) {
  const lengthOf = ({ length }) => Buffer.from(length.toString(16).padStart(8, "0"), "hex");
  return Buffer.concat(requests.flatMap((request) => [lengthOf(request), request]));
}

describe("readOtlpFile", () => {
  const spans = sdkSpans();
  const lines = spans.map((span) => Buffer.from(JsonTraceSerializer.serializeRequest([span])).toString());
  const pretty = lines.map((line) => JSON.stringify(JSON.parse(line), null, 2));
  const jsonl = lines.join("\n");
  const binaries = spans.map((span) => ProtobufTraceSerializer.serializeRequest([span]));
  const base64 = (hex) => Buffer.from(hex, "hex").toString("base64");

  it("gives the SDK's own spans from every form", () => {
    const tempo = jsonl
      .replaceAll("resourceSpans", "batches")
      .replaceAll("scopeSpans", "instrumentationLibrarySpans")
      .replaceAll('"scope"', '"instrumentationLibrary"');
    const forms = {
      jsonl,
      tempo,
      windows: `\uFEFF\r\n${lines.join("\r\n\r\n")}\r\n`,
      utf16: Buffer.from(`\uFEFF${jsonl}`, "utf16le"),
      documents: pretty.join(""),
      array: `[${pretty}]`,
      wrapped: lines.map((line) => `{"trace":${line}}`).join("\n"),
      snakeCase: jsonl.replace(/"\w+":/g, (key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)),
      base64Ids: jsonl.replace(/(?<=Id":")\w+/g, base64),
      enumNames: jsonl
        .replace('"kind":3', '"kind":"SPAN_KIND_CLIENT"')
        .replace('"code":2', '"code":"STATUS_CODE_ERROR"'),
      numericTimes: jsonl.replace(/(?<=Nano":)"(\d+)"/g, "$1"),
      protobuf: Buffer.concat(binaries),
      framed: framed(...binaries),
      // The Collector compresses each request on its own, or with its native compression the whole file.
      zstdRequests: framed(...lines.map(zstd)),
      zstdProtobufRequests: framed(...binaries.map(zstd)),
      zstd: Buffer.concat(lines.map((line) => zstd(`${line}\n`))),
      zstdProtobuf: zstd(framed(...binaries)),
      gzip: gzipSync(jsonl),
      gzipProtobuf: gzipSync(Buffer.concat(binaries)),
    };
    const expected = { spans: plain(spans.map(fromSdkSpan)), rejected: 0, reasons: [] };
    for (const [name, content] of Object.entries(forms)) expect(read(content), name).to.deep.equal(expected);
  });

  it("tells logs from traces, and numbers the records of each span", () => {
    const records = [...sdkLogs([{ content: ["a"] }, "b"], spans[0]), ...sdkLogs(["c"], spans[1]), ...sdkLogs(["d"])];
    const file = read(ProtobufLogsSerializer.serializeRequest(records));
    expect(file).to.deep.equal(read(JsonLogsSerializer.serializeRequest(records)));
    expect(file.spans.map(({ log }) => [log.body, log.ordinal])).to.deep.equal([
      [{ content: ["a"] }, 0],
      ["b", 1],
      ["c", 0],
    ]);
    expect(file.spans[0]).to.include({ name: "said", spanId: spans[0].spanContext().spanId });
    expect(file).to.deep.include({ rejected: 1, reasons: ["a log record has no valid trace id"] });
  });

  it("keeps values that a JSON number or a plain object would lose", () => {
    const values = { big: { intValue: "@9007199254740993" }, nan: { doubleValue: "NaN" }, ["__proto__"]: {} };
    const attributes = Object.entries(values).map(([key, value]) => ({ key, value }));
    const request = jsonRequest({ attributes, startTimeUnixNano: "@1777555053780274701", status: null });
    const [span] = read(JSON.stringify(request).replace(/"@(\d+)"/g, "$1")).spans;
    expect(span.start).to.equal("1777555053780274701");
    expect(JSON.stringify(span.attributes)).to.equal('{"big":"9007199254740993","nan":"NaN","__proto__":null}');
  });

  it("counts what it leaves out", () => {
    const request = jsonRequest({}, { traceId: "../../etc" }, { traceId: "0".repeat(32) }, { parentSpanId: "12" });
    const file = read(`${JSON.stringify(request)}\n{"resourceMetrics":[]}`);
    expect([file.spans.length, file.rejected, file.reasons.length]).to.deep.equal([1, 4, 3]);
  });

  it("names the file, the line and the cause", () => {
    const faults = [
      ["\n", "file: it is empty"],
      [`${lines[0]}\n\n${lines[1].slice(0, 90)}\n`, /file, line 3: it is not valid JSON/],
      [`${lines[0].slice(0, 90)}\n${lines[1]}`, /begins on line 1 is not valid JSON/],
      [pretty[0].replace('"resource": {', '"resource": oops {'), /line 4: .*Unexpected token 'o'(?!.*oops)/],
      [`${lines[0]}\nINFO started`, "line 2: a JSON object was expected"],
      [`${lines[0]}\n{"resourceSpans":{}}`, 'line 2: "resourceSpans" must be a list'],
      ['{"name":"package"}', "not OTLP"],
      ['{"resourceMetrics":[]}', "holds metrics"],
      [nested([1, 2, 2, 1], Buffer.from("http.server.duration")), "holds metrics"],
      ["[".repeat(100_000), "nested too deeply"],
      [binaries[0].subarray(0, 80), "cut short"],
      [framed(...binaries).subarray(0, -1), /request at byte \d+ is cut short/],
      [gzipSync(jsonl).subarray(0, 50), "gzip data is damaged"],
      [Buffer.from("89504e470d0a1a0a0000", "hex"), "neither JSON nor OTLP protobuf"],
      [zstd(jsonl).subarray(0, -1), "zstd data is damaged"],
      [framed(zstd(jsonl).subarray(0, -1)), "zstd data is damaged"],
    ];
    for (const [content, message] of faults) expect(() => read(content), message).to.throw(RewindError, message);
  });

  it("fails only with its own errors, whichever bytes are changed", () => {
    const sample = fc.constantFrom(
      Buffer.from(jsonl),
      Buffer.concat(binaries),
      framed(...binaries),
      framed(zstd(jsonl)),
    );
    const property = fc.property(sample, fc.array(fc.tuple(fc.nat(), fc.nat(255))), (original, changes) => {
      const bytes = Buffer.from(original);
      for (const [place, byte] of changes) bytes[place % bytes.length] = byte;
      try {
        read(bytes);
      } catch (error) {
        expect(error).to.be.instanceOf(RewindError);
      }
    });
    fc.assert(property, { seed: 4, numRuns: 1000 });
  });

  it("reads protobuf logs under the field number that they had before scopes", () => {
    const { spans: records } = read(nested([1, 1000, 2, 9], Buffer.from(TRACE_ID, "hex")));
    expect(records.map(({ traceId, log }) => [traceId, log])).to.eql([[TRACE_ID, { ordinal: 0 }]]);
  });
});
