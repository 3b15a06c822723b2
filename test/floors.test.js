import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { ROOT } from "./support/cli.js";
import { floorViolations, importsOf, strayTopLevel } from "./support/floors.js";

function sources() {
  const folders = ["src", "collector", "exporters"].filter((folder) => fs.existsSync(path.join(ROOT, folder)));
  const files = folders.flatMap((folder) =>
    fs
      .readdirSync(path.join(ROOT, folder), { recursive: true })
      .map((name) => [folder, ...name.split(path.sep)].join("/")),
  );
  const code = files.filter((file) => /\.[cm]?[jt]sx?$/.test(file));
  return code.map((file) => [file, fs.readFileSync(path.join(ROOT, file), "utf8")]);
}

/** In a clone, only what git tracks: a developer's scratch files are not the project's. */
function projectFiles() {
  if (fs.existsSync(path.join(ROOT, ".git"))) {
    return execFileSync("git", ["ls-files", "-z"], { cwd: ROOT, encoding: "utf8" }).split("\0").filter(Boolean);
  }
  return fs.readdirSync(ROOT).filter((name) => name !== "node_modules" && name !== "dist");
}

describe("the floors", () => {
  it("have no import that points up", () => {
    const files = sources();
    expect(files.flatMap(([file, text]) => importsOf(file, text))).to.include("exporters/span.js");
    expect(files.flatMap(([file, text]) => floorViolations(file, text))).to.eql([]);
  });

  const UPWARD = {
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
  for (const [form, text] of Object.entries(UPWARD)) {
    it(`refuse ${form} from below, and allow it from above`, () => {
      expect(floorViolations("src/session/a.ts", text)).to.eql(["src/session/a.ts imports src/engine/run.js"]);
      expect(floorViolations("src/capture/a.ts", text)).to.eql([]);
    });
  }

  it("put the package's entry point at the top, by path or by name", () => {
    for (const text of ['import { a } from "../index.js";', 'import { a } from "rewind-otel";']) {
      expect(floorViolations("src/library/a.ts", text)).to.eql(["src/library/a.ts imports src/index.js"]);
    }
  });

  it("keep the exporters below the collector", () => {
    expect(floorViolations("exporters/a.ts", 'import "../collector/b.js";')).to.have.length(1);
    expect(floorViolations("collector/b.ts", 'import "../exporters/a.js";')).to.eql([]);
  });

  it("refuse a file that is on none of them", () => {
    expect(floorViolations("src/utils/a.ts", "")).to.eql(["src/utils/a.ts is on no floor"]);
  });
});

describe("the top level", () => {
  it("holds only the agreed files and folders", () => {
    const files = projectFiles();
    expect(files).to.include("package.json");
    expect(strayTopLevel(files)).to.eql([]);
  });

  it("refuses any other, dotfiles aside", () => {
    expect(strayTopLevel(["NOTES.md", "scripts/a.sh", ".ci/run", "src/index.ts"])).to.eql(["NOTES.md", "scripts"]);
  });
});
