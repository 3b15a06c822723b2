import { expect } from "chai";
import fc from "fast-check";
import { marked } from "marked";
import { safeLine } from "../../../dist/src/base/safe-text.js";
import { table } from "../../../dist/src/operations/report/markdown.js";
import { SEEDED } from "../../exporters/format/fixtures.js";

const PIECES = [
  ..."\\`*_[]()<>|~$#!&@:.-= a1\n\r\u001b\u202e",
  ...["<script>", "</script>", "<img src=x>", "<!--", "[a](b)", "![a](b)", "[^1]", "```", "**", "__", "&amp;", "&#60;"],
  ...["http://a.test/x", "HTTPS://a.test", "www.a.test", "ann@a.test", "mailto:ann@a.test", "a_b"],
];
const NAMED = { lt: "<", gt: ">", amp: "&", quot: '"' };

function shownText(html) {
  const decoded = html.replace(/&(?:#(\d+)|(\w+));/g, (_, code, name) => NAMED[name] ?? String.fromCodePoint(code));
  return decoded.replaceAll("\u2060", "");
}

describe("text in a Markdown table", () => {
  it("is rendered as that text and no element, in its own cell", () => {
    const text = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 12 });
    const holds = fc.property(text, text, (first, second) => {
      const html = marked.parse(
        table(
          ["a", "b"],
          [
            ["x", "x"],
            [first, second],
          ],
        ),
      );
      const cells = [...html.matchAll(/<td>(.*?)<\/td>/g)].slice(2).map(([, cell]) => cell);
      expect(cells.join("")).to.not.include("<");
      expect(cells.map(shownText)).to.eql([first, second].map(safeLine));
    });
    fc.assert(holds, { ...SEEDED, numRuns: 2000 });
  });
});
