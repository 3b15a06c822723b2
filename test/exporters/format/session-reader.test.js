import { expect } from "chai";
import fc from "fast-check";
import { readSessionFiles } from "../../../dist/exporters/format/session-reader.js";
import { fromLines, handWritten, linesOf, read, render, SEEDED, span } from "./fixtures.js";

const MEMBER = "agent.jsonl";
const RUN = "run.jsonl";
const HISTORY = "Zürich 😀 \ufffd and so on. ".repeat(6);
const SPANS = { [MEMBER]: [1, 2, 3].map((turns) => span({ body: HISTORY.repeat(turns) })), [RUN]: [span({ exit: 0 })] };
const member = render(SPANS[MEMBER], { role: "member" });
const SEALED = { [MEMBER]: member, [RUN]: render(SPANS[RUN], { role: "run" }, [read(member, MEMBER).end]) };
const NO_SEAL = { [RUN]: fromLines(linesOf(SEALED[RUN]).slice(0, -1)) };

/** The sealed session with some segments replaced, added, or (as null) removed. */
function sessionWith(changes) {
  const entries = Object.entries({ ...SEALED, ...changes }).filter(([, bytes]) => bytes !== null);
  const segments = entries.map(([name, bytes]) => ({ name, bytes: Buffer.from(bytes) }));
  return readSessionFiles({ id: "s", location: "memory", segments });
}

const integrityWith = (changes) => sessionWith(changes).integrity;
const lineEndsBefore = (bytes, offset) => bytes.subarray(0, offset).filter((byte) => byte === 0x0a).length;

describe("a session's integrity", () => {
  it("is intact as it was written", () => {
    expect(integrityWith({})).to.eql({ state: "intact" });
  });

  for (const [name, bytes] of Object.entries(SEALED)) {
    const lines = linesOf(bytes);
    const expectAltered = (changed, line) =>
      expect(integrityWith({ [name]: changed })).to.include({ state: "altered", segment: name, line });
    const expectByteCaught = (offset, value) => {
      const changed = Buffer.from(bytes).fill(value, offset, offset + 1);
      // The version is read before any hash, which a later format may define differently.
      if (/"version":[3-9]/.test(changed)) expect(() => sessionWith({ [name]: changed })).to.throw("session format");
      else expectAltered(changed, lineEndsBefore(bytes, offset) + 1);
    };
    // The last line end is outside the hash, and without it the file looks cut off.
    const hashedBytes = bytes.length - 1;

    it(`names the line of every changed byte of ${name}`, () => {
      for (let offset = 0; offset < hashedBytes; offset++) {
        expectByteCaught(offset, (bytes[offset] + 1) % 256);
        expectByteCaught(offset, bytes[offset] ^ 0x20);
      }
      const property = fc.property(fc.nat(hashedBytes - 1), fc.integer({ min: 1, max: 255 }), (offset, mask) => {
        // A new line end renumbers the lines, and has its own test.
        fc.pre((bytes[offset] ^ mask) !== 0x0a);
        expectByteCaught(offset, bytes[offset] ^ mask);
      });
      fc.assert(property, { ...SEEDED, numRuns: 1000 });
    });

    it(`catches a line end anywhere inside a line of ${name}`, () => {
      for (let offset = 0; offset < hashedBytes; offset++) {
        if (bytes[offset] === 0x0a) continue;
        const changed = Buffer.from(bytes).fill(0x0a, offset, offset + 1);
        expect(integrityWith({ [name]: changed })).to.include({ state: "altered", segment: name });
      }
    });

    it(`names every dropped line of ${name}`, () => {
      // Without its last line, the run's segment is what a crash leaves.
      const count = name === RUN ? lines.length - 1 : lines.length;
      for (let index = 0; index < count; index++) expectAltered(fromLines(lines.toSpliced(index, 1)), index + 1);
    });

    it(`names every swapped line of ${name}`, () => {
      for (let first = 0; first < lines.length; first++) {
        for (let second = first + 1; second < lines.length; second++) {
          expectAltered(fromLines(lines.with(first, lines[second]).with(second, lines[first])), first + 1);
        }
      }
    });

    it(`names every duplicated line of ${name}`, () => {
      for (const [index, line] of lines.entries()) expectAltered(fromLines(lines.toSpliced(index, 0, line)), index + 2);
    });

    it(`is unsealed wherever a crash cuts ${name}, and keeps every whole line`, () => {
      for (let length = 0; length < hashedBytes; length++) {
        const session = sessionWith({ ...NO_SEAL, [name]: bytes.subarray(0, length) });
        expect(session.integrity, `cut at ${length}`).to.eql({ state: "unsealed" });
        const wholeSpans = Math.max(0, lineEndsBefore(bytes, length + 1) - 1);
        const { spans } = session.segments.find(({ end }) => end.name === name);
        expect(spans).to.eql(SPANS[name].slice(0, wholeSpans));
      }
    });

    it(`names ${name} when it is missing`, () => {
      expect(integrityWith({ [name]: null })).to.include({ state: "altered", segment: name });
    });
  }

  it("names the line at which a member was cut after the run was sealed", () => {
    for (let length = 0; length < member.length - 1; length++) {
      const line = lineEndsBefore(member, length + 1) + 1;
      expect(integrityWith({ [MEMBER]: member.subarray(0, length) })).to.include({ segment: MEMBER, line });
    }
  });

  it("names a segment that was added, or replaced by one with a valid chain", () => {
    expect(integrityWith({ "more.jsonl": member })).to.include({ state: "altered", segment: "more.jsonl" });
    const rewritten = render(SPANS[MEMBER].toReversed(), { role: "member" });
    expect(integrityWith({ [MEMBER]: rewritten })).to.include({ state: "altered", segment: MEMBER });
  });

  it("is open-ended when no writer could seal it", () => {
    const open = fromLines(linesOf(render(SPANS[MEMBER])).slice(0, -1));
    expect(integrityWith({ [MEMBER]: open, [RUN]: null })).to.eql({ state: "open-ended" });
  });

  const HARMLESS = {
    "CRLF line ends": (text) => text.replaceAll("\n", "\r\n"),
    "a byte order mark": (text) => `\ufeff${text}`,
    "blank lines": (text) => `\n${text.replaceAll("\n", "\n\n")}`,
    "no last line end": (text) => text.trimEnd(),
  };
  for (const [change, apply] of Object.entries(HARMLESS)) {
    it(`is intact with ${change}`, () => {
      const session = sessionWith({ [MEMBER]: apply(member.toString()), [RUN]: apply(SEALED[RUN].toString()) });
      expect(session.integrity).to.eql({ state: "intact" });
      expect(session.spans).to.eql([...SPANS[MEMBER], ...SPANS[RUN]]);
    });
  }

  it("says that a file was pretty-printed, or saved as UTF-16", () => {
    const pretty = fromLines(linesOf(member).map((line) => JSON.stringify(JSON.parse(line), null, 2)));
    expect(integrityWith({ [MEMBER]: pretty }).reason).to.include("pretty-printed");
    expect(integrityWith({ [MEMBER]: Buffer.from(member.toString(), "utf16le") }).reason).to.include("not UTF-8");
  });

  it("cannot be judged in a newer format, however that one is hashed", () => {
    for (const newer of [handWritten([], { version: 3 }), '{"format":"rewind-otel","version":3}\n']) {
      expect(() => sessionWith({ [MEMBER]: newer }))
        .to.throw("session format 3")
        .with.property("code", "NEWER_FORMAT");
    }
  });
});
