import { expect } from "chai";
import { attributeLength } from "../../../dist/exporters/format/delta-values.js";
import { start, tempDir, writeFiles } from "../../support/cli.js";
import { handWritten, read, span } from "./fixtures.js";

const READER = new URL("../../../dist/exporters/format/segment-reader.js", import.meta.url);

const whole = (body) => ({ type: "span", ...span({ body }) });
const delta = (base, ops) => ({ type: "span", ...span({}), deltas: { body: { base, ops } } });

/** `seed` on line 2, and then lines that each double the one before. */
function doublings(seed, count) {
  const copyAll = (index) => [0, seed.length * 2 ** index];
  return [
    whole(seed),
    ...Array.from({ length: count }, (_, index) => delta(index + 2, [copyAll(index), copyAll(index)])),
  ];
}

/** The length of each chosen span's value, from a process that dies if it needs more than 128 MiB. */
async function lengthsInSmallHeap(records, from) {
  const cwd = tempDir();
  const script = `
    import fs from "node:fs";
    import { readSegment } from "${READER}";
    const { spans } = readSegment({ name: "a.jsonl", bytes: fs.readFileSync("a.jsonl") });
    console.log(JSON.stringify(spans.slice(${from}).map((span) => span.attributes.body.length)));`;
  writeFiles(cwd, { "a.jsonl": handWritten(records), "read.mjs": script });
  const { code, stdout, stderr } = await start(process.execPath, ["--max-old-space-size=128", "read.mjs"], { cwd })
    .done;
  expect(code, stderr).to.equal(0);
  return JSON.parse(stdout);
}

describe("a segment that our writer did not make", () => {
  it("is refused at the line where a delta bomb passes the limit", () => {
    const { damage, spans } = read(handWritten(doublings("x", 60)));
    expect(damage.reason).to.include("expands past the limit");
    expect(damage.line).to.equal(2 + 29);
    expect(attributeLength(spans.at(-1), "body")).to.equal(2 ** 28);
  });

  it("expands a value that is made of very many small copies", () => {
    const records = [...doublings("abc", 18), delta(20, ["<", [1, 3 * 2 ** 18 - 1], ">"])];
    const { body } = read(handWritten(records)).spans.at(-1).attributes;
    expect(body === `<${"abc".repeat(2 ** 18).slice(1)}>`).to.equal(true);
  });

  it("needs memory for a bomb's text, not for each of its copies", async () => {
    expect(await lengthsInSmallHeap(doublings("x", 24), -1)).to.eql([2 ** 24]);
  });

  it("does not keep many huge values at once", async () => {
    const copies = Array.from({ length: 16 }, () => delta(16, [[0, 2 ** 24], "!"]));
    const lengths = await lengthsInSmallHeap([...doublings("x".repeat(1024), 14), ...copies], -16);
    expect(lengths).to.eql(copies.map(() => 2 ** 24 + 1));
  });

  it("expands a delta on a value that copies from itself", () => {
    const records = [delta(undefined, ["ab", [0, 2], "c", [1, 4]]), delta(2, [[3, 4], "!"])];
    const { spans } = read(handWritten(records));
    expect(spans.toReversed().map(({ attributes }) => attributes.body)).to.eql(["bcba!", "ababcbabc"]);
  });

  const MALFORMED = {
    "a base that comes later": delta(4, [[0, 1]]),
    "itself as its base": delta(3, [[0, 1]]),
    "the header as its base": delta(1, [[0, 1]]),
    "a copy past the end of its base": delta(2, [[1, 5]]),
    "a negative offset": delta(2, [[-1, 2]]),
    "a fractional length": delta(2, [[0, 1.5]]),
    "no base, and a copy of what is not made yet": delta(undefined, ["ab", [1, 2]]),
    "no base, and a copy first": delta(undefined, [[0, 1]]),
    "no operations": delta(2, []),
    "no attributes": { ...whole(""), attributes: null },
    "a time that is no number": { ...whole(""), start: "soon" },
    "an unknown type": { type: "other" },
    "a seal that miscounts": { type: "seal", lines: 7 },
  };
  for (const [fault, record] of Object.entries(MALFORMED)) {
    it(`is damaged at a line with ${fault}`, () => {
      const { damage, spans } = read(handWritten([whole("hello"), record, whole("later")]));
      expect(damage.line).to.equal(3);
      expect(spans).to.eql([span({ body: "hello" })]);
    });
  }
});
