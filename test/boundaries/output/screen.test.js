import { expect } from "chai";
import fc from "fast-check";
import { withoutTags } from "../../../dist/exporters/redaction/placeholder.js";
import { Redactor } from "../../../dist/exporters/redaction/redactor.js";
import { PlainText } from "../../../dist/src/boundaries/output/terminal.js";
import { Transcript } from "../../../dist/src/boundaries/output/transcript.js";

const KEY = `sk-proj-${"Ab3dEf9h".repeat(8)}`;
const PEM = ["-----BEGIN PRIVATE KEY-----", ...Array(20).fill("QUJD".repeat(16)), "-----END PRIVATE KEY-----"];

function linesOf(writes, { terminal = { columns: 40, rows: 5 }, limit = Infinity, onLimit } = {}) {
  const lines = [];
  const onLines = (all) => lines.push(...all.map(withoutTags));
  const transcript = new Transcript({ terminal, redactor: new Redactor(undefined, {}), limit, onLines, onLimit });
  for (const write of writes) transcript.write(Buffer.from(write), false);
  transcript.flush();
  return lines;
}

describe("the lines that a program leaves on a terminal", () => {
  const LONG = "long ".repeat(12).trim();
  const CASES = {
    "colours, links and titles": [
      "\x1b[1;32mé👩‍💻\x1b[0m \x1b]8;;http://a\x07b\x1b]8;;\x1b\\\x1b]0;t\x07\n",
      ["é👩‍💻 b"],
    ],
    "CRLF, blank lines and a last line with no end": ["a\r\n\r\nb", ["a", "b"]],
    "a spinner": ["\x1b[?25l- wait\r\\ wait\x1b[1G\x1b[0Kdone\n\x1b[?25h", ["done"]],
    "a backspace": ["ab\b \bc\n", ["ac"]],
    "a frame that is drawn again": ["top\nx 1\ny 1\n\x1b[2K\x1b[1A\x1b[2K\x1b[1A\x1b[2K\x1b[Gx 2\n", ["top", "x 2"]],
    "a wrapped line": [`${LONG}\nend\n`, [LONG, "end"]],
    "a wrapped line that is erased": [`top\n${LONG}\x1b[1A\r\x1b[Jshort\n`, ["top", "short"]],
    "a saved cursor": ["a\x1b7bbb\x1b8\x1b[Kc\n", ["ac"]],
    "a cleared screen, with what has scrolled off it": ["1\n2\n3\n4\n5\n6\n\x1b[2J\x1b[H7\n", ["1", "2", "7"]],
    "a full-screen program": ["before\n\x1b[?1049h\x1b[Hmenu\n\x1b[?1049lafter\n", ["before", "after"]],
    "headers that hold credentials": [
      "{\n  'set-cookie': [\n    'id=1',\n  ],\n  cookie: 'id=1',\n  server: 'x'\n}\n",
      ["{", "  server: 'x'", "}"],
    ],
    "a key in colours": [`key ${KEY.slice(0, 20)}\x1b[2m${KEY.slice(20)}\n`, ["key __REDACTED_OPENAI_KEY__"]],
    "a key that the program wraps": [
      `a\n│ k ${KEY.slice(0, 34)} │\n│ ${KEY.slice(34, 70)} │\n│ ${KEY.slice(70)} │\nb\n`,
      ["a", "b"],
    ],
  };
  for (const [name, [text, lines]] of Object.entries(CASES)) {
    it(`are right for ${name}, however the writes are cut`, () => {
      const bytes = Buffer.from(text);
      expect(linesOf([bytes])).to.eql(lines);
      expect(linesOf([...bytes].map((byte) => [byte]))).to.eql(lines);
    });
  }

  it("hold no line of a private key, wherever a batch ends", () => {
    for (let before = 690; before < 1020; before += 15) {
      const text = [...Array(before).fill("x"), ...PEM, ...Array(1000).fill("y")];
      const lines = linesOf(text.map((line) => `${line}\n`));
      expect(lines.slice(before - 1, before + 2)).to.eql(["x", "__REDACTED_PEM_KEY__", "y"]);
      expect(lines).to.have.length(before + 1001);
    }
  });

  it("stop at the limit, which frames that were erased do not count against", () => {
    let stops = 0;
    const options = { limit: 10_000, onLimit: () => stops++ };
    expect(linesOf([...Array(5000).fill("\r\x1b[Kworking"), "\rdone   \n"], options)).to.eql(["done"]);
    expect(stops).to.equal(0);
    expect(linesOf(Array(5000).fill("12345\n"), options).length).to.be.within(1000, 2000);
    expect(linesOf(["x".repeat(1_000_000)], options)).to.eql([]);
    expect(stops).to.equal(2);
  });

  it("hold no control code, whatever is written", () => {
    const piece = fc.constantFrom("\x1b", "[", "]", "9999", ";", ..."ABCDEFGHJKsu78c\n\r\b\x07é", "?1049h", "\x1b[");
    fc.assert(
      fc.property(
        fc.array(piece, { maxLength: 80, size: "max" }),
        (writes) => !/\p{Cc}/u.test(linesOf(writes).join("")),
      ),
    );
  });
});

describe("a pipe that the agent takes for a terminal", () => {
  it("gets each line once, as it was left", () => {
    const plain = new PlainText({ columns: 80, rows: 24 });
    const writes = ["- wait", "\r\x1b[K\x1b[32mhead\x1b[0m\n", "\x1b[1A\x1b[2Khead\nbody\n", "> "];
    expect([...writes.map((text) => plain.convert(Buffer.from(text))), plain.end()]).to.eql([
      "",
      "head\n",
      "body\n",
      "",
      "> ",
    ]);
  });
});
