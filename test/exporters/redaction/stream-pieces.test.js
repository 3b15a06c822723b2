import { gunzipSync, gzipSync } from "node:zlib";
import { expect } from "chai";
import fc from "fast-check";
import { bodyBytes, bodyOf } from "../../../dist/exporters/body.js";
import { withoutTags } from "../../../dist/exporters/redaction/placeholder.js";
import { AWKWARD, OPENAI_KEY, redactorWith, SEEDED } from "./fixtures.js";

const sse = (event) => `event: delta\r\ndata: ${JSON.stringify(event)}\r\n\r\n`;
const ndjson = (event) => `${JSON.stringify(event)}\n`;
const delta = (content, index = 0) => ({ type: "content_delta", choices: [{ delta: { content }, index }] });
const choiceIn = (event) => JSON.parse(event.slice(event.indexOf("{"))).choices[0];

function cutAt(sequence, offsets) {
  const ends = [...offsets.map((offset) => offset % sequence.length).sort((a, b) => a - b), sequence.length];
  return ends.map((end, index) => sequence.slice(ends[index - 1] ?? 0, end));
}

describe("redacting a response", () => {
  const redactor = redactorWith({ patterns: ["ACME-\\d+", "[a-z_]{30}"], keys: ["ssn"] }, { A_KEY: AWKWARD });

  /** Takes the chunks that arrived, and gives those that would be served. */
  function served(parts) {
    const buffers = parts.map((part) => Buffer.from(part));
    const { body, chunks } = redactor.response(
      bodyOf(Buffer.concat(buffers)),
      buffers.map(({ length }) => length),
    );
    expect(redactor.response(body, chunks).body).to.equal(body);
    const bytes = bodyBytes(body);
    let end = 0;
    const result = chunks.map((length) => {
      end += length;
      return bytes.subarray(end - length, end);
    });
    expect(end).to.equal(bytes.length);
    return result;
  }

  it("finds a secret split anywhere among interleaved choices, and keeps each event in its chunk", () => {
    const texts = fc.constantFrom(
      [`é ${OPENAI_KEY}\n`, "é __REDACTED_OPENAI_KEY__\n"],
      [`${AWKWARD} ACME-1234.`, "__REDACTED_A_KEY__ __REDACTED_PATTERN__."],
      ['{"ssn":{"a":[1]},"password":"x\\"y"}', '{"ssn":"__REDACTED_VALUE__","password":"__REDACTED_VALUE__"}'],
    );
    const cuts = fc.array(fc.nat(), { maxLength: 30, size: "max" });
    const property = fc.property(texts, cuts, fc.constantFrom(sse, ndjson), ([text, hidden], offsets, frame) => {
      const events = cutAt(text, offsets).flatMap((piece) => [frame(delta(piece)), frame(delta("ü ", 1))]);
      const choices = served(events).map((chunk) => choiceIn(chunk.toString()));
      const spelled = (index) => choices.flatMap((choice) => (choice.index === index ? choice.delta.content : []));
      expect(withoutTags(spelled(0).join(""))).to.equal(hidden);
      expect(spelled(1)).to.eql(Array(events.length / 2).fill("ü "));
    });
    fc.assert(property, SEEDED);
  });

  it("gives the same bytes wherever the chunks end, also when the stream is cut inside a character", () => {
    const stream = (...pieces) =>
      Buffer.concat([Buffer.from(pieces.map((piece) => sse(delta(piece))).join("")), Buffer.from([0xe2, 0x82])]);
    const bytes = stream(`é ${OPENAI_KEY.slice(0, 40)}`, `${OPENAI_KEY.slice(40)} ü`);
    const property = fc.property(fc.array(fc.nat()), (offsets) => {
      expect(Buffer.concat(served(cutAt(bytes, offsets)))).to.eql(stream(`é ${redactor.text(OPENAI_KEY)}`, " ü"));
    });
    fc.assert(property, SEEDED);
  });

  it("does not join the labels that every event repeats", () => {
    const events = Array.from({ length: 9 }, () => sse({ ...delta("a "), tier: "standard" }));
    expect(served(events).map(String)).to.eql(events);
  });

  it("re-encodes a compressed body only when it held a secret", () => {
    const clean = bodyOf(gzipSync("nothing here"));
    expect(redactor.response(clean, [10, 22], "gzip")).to.eql({ body: clean, chunks: [10, 22] });

    const dirty = gzipSync(`bad key ${OPENAI_KEY}`);
    const { body, chunks } = redactor.response(bodyOf(dirty), [10, dirty.length - 10], "gzip");
    expect(gunzipSync(bodyBytes(body)).toString()).to.equal(`bad key ${redactor.text(OPENAI_KEY)}`);
    expect(chunks).to.eql([bodyBytes(body).length]);
  });

  it("scans a body that is not encoded as it claims", () => {
    const { body } = redactor.response(bodyOf(OPENAI_KEY), [OPENAI_KEY.length], "gzip");
    expect(withoutTags(body.data)).to.equal("__REDACTED_OPENAI_KEY__");
  });
});
