import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "chai";
import {
  boundariesPastThePort,
  flagsBelowFaces,
  forbiddenImports,
  heavyPreloadInputs,
  importCycles,
  parseSource,
  processInOperations,
  runsMadeElsewhere,
  staleExceptions,
  strayTopLevel,
  unexcused,
  vendorNames,
} from "./support/architecture.js";

/** Violations that are put up with, each as it is reported but without line numbers. This list only shrinks. */
const EXCEPTIONS = [];

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const read = (file) => fs.readFileSync(path.join(ROOT, file), "utf8");

/** Every command takes these, so the fixture lists them under none. */
const SHARED_FLAGS = ["--json", "--store"];
const COMMANDS = JSON.parse(read("test/fixtures/interface.json")).commands;
const FLAGS = [...SHARED_FLAGS, ...Object.values(COMMANDS).flatMap((flags) => flags.split(" "))];

/** The preload, and the entry points that it loads by path into the agent's process. */
const PRELOAD = ["register", "standalone", "update-log", "import-hooks"].map((name) => `dist/${name}.js`);

const RULES = {
  "imports only what the tree allows": forbiddenImports,
  "has no import cycle": importCycles,
  "makes a Run or a Fork only in openRun": runsMadeElsewhere,
  "shows a boundary only the port": boundariesPastThePort,
  "names vendors only in their own folders": vendorNames,
  "names no flag below the faces": (sources) => flagsBelowFaces(sources, FLAGS),
  "keeps operations away from the process": processInOperations,
  "keeps heavy packages out of the preload": (sources) =>
    heavyPreloadInputs(sources, JSON.parse(read("dist/metafile.json")), PRELOAD),
};

function projectSources() {
  const files = ["src", "collector", "exporters"].flatMap((folder) =>
    fs
      .readdirSync(path.join(ROOT, folder), { recursive: true })
      .map((name) => [folder, ...name.split(path.sep)].join("/")),
  );
  return files.filter((file) => /\.[cm]?[jt]sx?$/.test(file)).map((file) => parseSource(file, read(file)));
}

/** In a clone, only what git tracks: a developer's scratch files are not the project's. */
function projectFiles() {
  if (fs.existsSync(path.join(ROOT, ".git"))) {
    return execFileSync("git", ["ls-files", "-z"], { cwd: ROOT, encoding: "utf8" }).split("\0").filter(Boolean);
  }
  return fs.readdirSync(ROOT).filter((name) => name !== "node_modules" && name !== "dist");
}

/** Fails with one line for each, and without the diff that would repeat them. */
function expectNone(lines) {
  if (lines.length > 0) expect.fail(`${lines.length} found:\n${lines.join("\n")}`);
}

const parseAll = (files) => Object.entries(files).map(([file, text]) => parseSource(file, text));

describe("the source", () => {
  let sources;
  before(() => {
    sources = projectSources();
    expect(sources.flatMap(({ imports }) => imports.map(({ target }) => target))).to.include("src/base/errors.ts");
  });

  for (const [title, rule] of Object.entries(RULES)) {
    it(title, () => expectNone(unexcused(rule(sources), EXCEPTIONS)));
  }

  it("needs each of its exceptions", () => {
    const violations = Object.values(RULES).flatMap((rule) => rule(sources));
    expectNone(staleExceptions(violations, EXCEPTIONS));
  });

  it("has only the agreed files and folders at the top level", () => {
    const files = projectFiles();
    expect(files).to.include("package.json");
    expectNone(strayTopLevel(files));
  });
});

describe("the architecture check", () => {
  const FORMS = {
    "a static import": 'import { Run } from "../engine/run.js";',
    "an import over several lines": 'import {\n  Run,\n} from "../engine/run.js";',
    "a type import": 'import type { Run } from "../engine/run.js";',
    "an inline type": 'type Run = import("../engine/run.js").Run;',
    "a re-export": "export * from '../engine/run.js';",
    "an import for its effect": 'import "../engine/run.js";',
    "a dynamic import": "await import(\n  `../engine/run.js`\n);",
    "a require": 'require("../engine/run.js");',
    "a roundabout path": 'import "./values/../../engine/run.js";',
  };
  for (const [form, text] of Object.entries(FORMS)) {
    it(`refuses ${form} from below, and allows it from above`, () => {
      const sources = parseAll({ "src/session/a.ts": `// First line.\n${text}`, "src/runners/a.ts": text });
      expect(forbiddenImports(sources)).to.eql(["src/session/a.ts:2 imports src/engine/run.ts"]);
    });
  }

  it("refuses an import from lower down that the folder's line does not name", () => {
    const sources = parseAll({
      "src/engine/a.ts": 'import "../inspect/cost.js";',
      "src/boundaries/a.ts": 'import "../engine/port.js";\nimport "../engine/run.js";',
      "src/providers/a.ts": 'import "../base/json.js";\nimport "../../exporters/span.js";',
    });
    expect(forbiddenImports(sources)).to.eql([
      "src/engine/a.ts:1 imports src/inspect/cost.ts",
      "src/boundaries/a.ts:2 imports src/engine/run.ts",
      "src/providers/a.ts:2 imports exporters/span.ts",
    ]);
  });

  it("lets the command line and the page take only types from below the operations", () => {
    const sources = parseAll({
      "src/cli/a.ts": 'import type { A } from "../session/step.js";\nimport { type B } from "../session/step.js";',
      "src/ui/page/a.tsx": 'import type { A } from "../server/a.js";\nimport { b } from "../../operations/list.js";',
    });
    expect(forbiddenImports(sources)).to.eql([
      "src/cli/a.ts:2 imports src/session/step.ts",
      "src/ui/page/a.tsx:2 imports src/operations/list.ts",
    ]);
  });

  it("takes the package's own name for its entry point, but not in a string", () => {
    const text = 'import "rewind-otel/testing";\nconst example = `\nimport "rewind-otel";`;';
    expect(forbiddenImports(parseAll({ "src/operations/a.ts": text }))).to.eql([
      "src/operations/a.ts:1 imports src/testing.ts",
    ]);
  });

  it("refuses a file outside the tree", () => {
    expect(forbiddenImports(parseAll({ "src/utils/a.ts": "" }))).to.eql([
      "src/utils/a.ts:1 is in no folder of the tree",
    ]);
  });

  it("finds a cycle that a type closes, and takes two ways to one file for none", () => {
    const files = { "a.ts": 'import "./b.js";\nimport "./c.js";', "b.tsx": 'import "./c.js";', "c.ts": "" };
    expect(importCycles(parseAll(files))).to.eql([]);
    expect(importCycles(parseAll({ ...files, "c.ts": '\nimport type { A } from "./a.js";' }))).to.eql([
      "a.ts:1 is in a cycle with b.tsx:1, c.ts:2",
    ]);
  });

  it("finds a Run or a Fork that is made outside the file of openRun", () => {
    const sources = parseAll({
      "src/runners/open-run.ts": "export function openRun() { return new Run(new Fork()); }",
      "src/runners/a.ts": "new Run();\nnew Fork();\nnew Runner(); // new Run()",
    });
    expect(runsMadeElsewhere(sources)).to.eql([
      "src/runners/a.ts:1 has new Run()",
      "src/runners/a.ts:2 has new Fork()",
    ]);
  });

  it("finds a boundary that reads the player or the recorder", () => {
    const text = "run?.player.next();\nconst { recorder } = run;";
    expect(boundariesPastThePort(parseAll({ "src/boundaries/a.ts": text, "src/engine/a.ts": text }))).to.eql([
      "src/boundaries/a.ts:1 reads .player",
      "src/boundaries/a.ts:2 reads .recorder",
    ]);
  });

  it("finds a vendor in a string, a name or a pattern, but not in a comment", () => {
    const text =
      'a === "anthropic";\nenv.OPENAI_API_KEY;\n/openrouter/.test(a);\n// As Anthropic does.\n"@openai/agents";';
    const allowed = { "src/providers/a.ts": text, "src/library/presets/a.ts": text };
    expect(vendorNames(parseAll({ "src/engine/a.ts": text, ...allowed }))).to.eql([
      "src/engine/a.ts:1 names anthropic",
      "src/engine/a.ts:2 names OPENAI",
      "src/engine/a.ts:3 names openrouter",
    ]);
  });

  it("finds a flag of ours below the faces, but not another program's", () => {
    const text = 'say("Pass --tool-miss live.");\n`Add --json`;\n["--import", "--input-type"]; // --force';
    expect(flagsBelowFaces(parseAll({ "exporters/a.ts": text, "src/cli/a.ts": text }), FLAGS)).to.eql([
      "exporters/a.ts:1 names --tool-miss",
      "exporters/a.ts:2 names --json",
    ]);
  });

  it("finds an operation that prints, exits or reads the environment", () => {
    const text = 'process.stdout.write("");\nprocess["exit"]();\nconst { env } = process;\ncontext.env;';
    expect(processInOperations(parseAll({ "src/operations/a.ts": text, "src/cli/a.ts": text }))).to.eql([
      "src/operations/a.ts:1 uses process.stdout",
      "src/operations/a.ts:2 uses process.exit",
      "src/operations/a.ts:3 uses process.env",
    ]);
  });

  it("finds a heavy package in a chunk that the preload imports, inlined or not, unless it is loaded on use", () => {
    const sources = parseAll({ "src/a.ts": 'import "zod/mini";\nimport "commander";' });
    const metafile = (kind) => ({
      outputs: {
        "register.js": { inputs: {}, imports: [{ path: "chunk.js", kind }] },
        "chunk.js": {
          inputs: { "src/a.ts": {}, "node_modules/zod/mini/index.js": {} },
          imports: [{ path: "commander", kind: "import-statement", external: true }],
        },
      },
    });
    expect(heavyPreloadInputs(sources, metafile("import-statement"), ["register.js"])).to.eql([
      "src/a.ts:1 brings zod into the preload",
      "src/a.ts:2 brings commander into the preload",
    ]);
    expect(heavyPreloadInputs(sources, metafile("dynamic-import"), ["register.js"])).to.eql([]);
  });

  it("excuses a listed violation on any line, and finds an exception that is no longer needed", () => {
    const violations = ["a.ts:7 imports b.ts", "a.ts:8 imports c.ts"];
    const exceptions = ["a.ts imports b.ts", "a.ts imports d.ts"];
    expect(unexcused(violations, exceptions)).to.eql(["a.ts:8 imports c.ts"]);
    expect(staleExceptions(violations, exceptions)).to.eql(["a.ts imports d.ts"]);
  });

  it("refuses any other file or folder at the top level, dotfiles aside", () => {
    const files = ["NOTES.md", "scripts/a.sh", ".ci/run", "src/index.ts", "CHANGELOG.md", "python/a.py"];
    expect(strayTopLevel(files)).to.eql(["NOTES.md", "scripts"]);
  });
});
