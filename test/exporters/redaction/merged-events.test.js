import { expect } from "chai";
import fc from "fast-check";
import { bodyOf } from "../../../dist/exporters/body.js";
import { mergeEvents } from "../../../dist/exporters/redaction/merged-events.js";
import { Redactor } from "../../../dist/exporters/redaction/redactor.js";
import { OPENAI_KEY } from "./fixtures.js";

const RULES = { patterns: ["^ticket$", "^4711$"], keys: ["pin"], env: [] };
const ENV = { SERVICE_TOKEN: 'plain "secret" 0815' };
const TEXTS = ["Hello there", "é🙂\n", "password", "ticket", "Zq81xKw2Lm93Tt", OPENAI_KEY, ENV.SERVICE_TOKEN];
const head = '"id":"chatcmpl-0123456789","object":"chat.completion.chunk"';
const ENVELOPES = [
  (text) => `data: {${head},"choices":[{"index":0,"delta":{"content":${text}}}]}\n\n`,
  (text, at) => `data: {${head},"choices":[{"index":${at % 2},"delta":{"content":${text}}}]}\r\n\r\n`,
  (text, at) => `event: delta\ndata: {${head}, "sequence_number": ${4700 + at}, "delta": ${text}, "pad": "p${at}"}\n\n`,
  (text) => `{${head},"parts":[{"text":${text}},{"text":"-"}]}\n`,
  (text) => `{${head},"name":"api_key","value":${text}}\n`,
  (text) => `{${head},"list":["cookie",${text}]}\n`,
  (text) => `{${head},"pin":${text}}\n`,
  (text) => `: ping\n\ndata: {${head},"delta":${text}}\n\n`,
];

describe("merging a stream's events for a scan", () => {
  it("gives one event for each run, and every value", () => {
    const stream = ["a", "b\n", "c"].map((text, at) => ENVELOPES[2](JSON.stringify(text), at)).join("");
    const { merged, values } = mergeEvents(`${stream}data: [DONE]\n\n`, new Redactor().names);
    const event = (at, text, pad) => ENVELOPES[2](JSON.stringify(text), at).replace(`"p${at}"`, `"${pad}"`);
    expect(merged).to.equal(`${event(0, "a", "p0")}${event(1, "b\nc", "p1p2")}data: [DONE]\n\n`);
    expect([...values]).to.include.members(["a", "b\n", "c", "4702", "p1"]);
  });

  it("never passes a stream in which a full scan finds a secret", () => {
    const run = fc.record({
      envelope: fc.oneof({ weight: 4, arbitrary: fc.nat(2) }, fc.nat(ENVELOPES.length - 1)),
      text: fc.oneof(fc.constantFrom(...TEXTS), fc.constant(TEXTS[0]), fc.constant(TEXTS[1])),
      size: fc.integer({ min: 1, max: 20 }),
    });
    const seen = { quick: 0, secret: 0 };
    const property = fc.property(fc.array(run, { minLength: 1, maxLength: 3 }), (runs) => {
      const events = runs.flatMap(({ envelope, text, size }) => {
        const pieces = [...Array(6).fill(" "), ...text.match(new RegExp(`[^]{1,${size}}`, "g")), " "];
        return pieces.map((piece) => (at) => ENVELOPES[envelope](JSON.stringify(piece), at));
      });
      const body = bodyOf(events.map((event, at) => event(at)).join(""));
      const full = Object.assign(new Redactor(RULES, ENV), { isCleanStream: () => false });
      const expected = full.response(body, []).body;
      expect(new Redactor(RULES, ENV).response(body, []).body).to.eql(expected);
      seen.quick += new Redactor(RULES, ENV).isCleanStream(body.data);
      seen.secret += expected !== body;
    });
    fc.assert(property, { seed: 23, numRuns: 1500 });
    expect(Math.min(seen.quick, seen.secret)).to.be.above(200);
  });
});
