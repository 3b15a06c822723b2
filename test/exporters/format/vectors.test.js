import fs from "node:fs";
import { expect } from "chai";
import { payloadLength } from "../../../dist/exporters/attributes.js";
import { chainLine } from "../../../dist/exporters/format/lines.js";
import { readSessionFiles } from "../../../dist/exporters/format/session-reader.js";
import { SpanDecoder } from "../../../dist/exporters/format/span-decoder.js";
import { span } from "./fixtures.js";

const page = fs.readFileSync(new URL("../../../docs/internals/session-format.md", import.meta.url), "utf8");

/** The lines of the first code block under a heading. */
function vectorsUnder(heading) {
  const lines = page.split(`### ${heading}`)[1].split("```")[1].trim().split(/\r?\n/).slice(1);
  expect(lines).to.have.length.of.at.least(3);
  return lines;
}

describe("the test vectors in docs/internals/session-format.md", () => {
  it("have the hashes that we write, and read as an intact session", () => {
    const lines = vectorsUnder("Line hash");
    let previous = "";
    for (const line of lines) {
      const { text, hash } = chainLine(previous, line.replace(/,"hash":"\w+"/, ""));
      expect(text).to.equal(line);
      previous = hash;
    }
    const segments = [{ name: "run.jsonl", bytes: Buffer.from(lines.join("\n")) }];
    const { integrity, spans } = readSessionFiles({ id: "s", location: "the page", segments });
    expect([integrity.state, spans[0].name]).to.eql(["intact", "café 🙂"]);
  });

  it("have the payload lengths that we count", () => {
    for (const line of vectorsUnder("`rewind.length`")) {
      const { attributes, length } = JSON.parse(line);
      expect(payloadLength(attributes), line).to.equal(length);
    }
  });

  it("have deltas that expand to their values", () => {
    for (const line of vectorsUnder("Delta ops")) {
      const { base, ops, value } = JSON.parse(line);
      const decoder = new SpanDecoder();
      decoder.decode(span({ text: base }), 2);
      const deltas = { text: { base: base === undefined ? undefined : 2, ops } };
      expect(decoder.decode({ ...span({}), deltas }, 3).attributes.text).to.equal(value);
    }
  });
});
