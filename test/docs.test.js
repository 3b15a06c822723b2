import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { transformSync } from "esbuild";
import { marked } from "marked";
import { commandReference, PAGE } from "../.build/command-reference.js";
import { ROOT } from "./support/cli.js";
import { commandFlags, EXPORTS } from "./support/public-interface.js";

const GLOBAL_FLAGS = ["--store", "--json", "--help"];
const pagesIn = (folder) =>
  fs
    .readdirSync(path.join(ROOT, folder), { recursive: true })
    .filter((name) => name.endsWith(".md") && !name.includes("node_modules"))
    .map((name) => path.posix.join(folder, name));
const PAGES = ["README.md", "CHANGELOG.md", ...pagesIn("docs"), ...pagesIn("examples")];

function tokensOf(page, ...types) {
  const found = [];
  marked.walkTokens(marked.lexer(fs.readFileSync(path.join(ROOT, page), "utf8")), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

function anchorsOf(page) {
  const anchorOf = ({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  return tokensOf(page, "heading").map(anchorOf);
}

describe("the docs", () => {
  it("are all in the README's table", () => {
    expect(tokensOf("README.md", "link").map(({ href }) => href)).to.include.members(pagesIn("docs"));
  });

  it("have the command reference that .build/command-reference.js writes", async () => {
    expect(fs.readFileSync(PAGE, "utf8")).to.equal(await commandReference());
  });

  for (const page of PAGES) {
    it(`${page} links to what exists`, () => {
      for (const { href } of tokensOf(page, "link", "image").filter(({ href }) => !URL.canParse(href))) {
        const [file, anchor] = href.split("#");
        const target = file ? path.join(path.dirname(page), file) : page;
        expect(fs.existsSync(path.join(ROOT, target)), href).to.equal(true);
        if (anchor) expect(anchorsOf(target), href).to.include(anchor);
      }
    });
  }

  it("use only real commands and flags", async () => {
    const flags = await commandFlags();
    for (const page of PAGES) {
      const code = tokensOf(page, "code", "codespan").map(({ text }) => text.replaceAll("\\\n", " "));
      for (const [line, name, rest] of code
        .join("\n")
        .matchAll(/(?:^(?:\$ )?|npx )rewind-otel (?!help)([a-z]+)(.*)/gm)) {
        const used = rest.split(/ -- | # /)[0].match(/(?<=\s)--[a-z-]+/g) ?? [];
        expect(flags, `${page}: ${line}`).to.have.property(name);
        expect([...flags[name], ...GLOBAL_FLAGS], `${page}: ${line}`).to.include.members(used);
      }
    }
  });

  it("have snippets that parse, and import only what is exported", () => {
    for (const page of PAGES) {
      for (const { text, lang } of tokensOf(page, "code").filter(({ lang }) => /^[jt]s\b/.test(lang))) {
        const { code } = transformSync(text, { loader: lang.slice(0, 2), sourcefile: page });
        for (const [, names, from] of code.matchAll(/import \{([^}]+)\} from "(rewind-otel[^"]*)"/g)) {
          expect(EXPORTS[from], page).to.include.members(names.match(/\w+/g));
        }
      }
    }
  });
});
