import fs from "node:fs";
import { SourceMap } from "node:module";
import path from "node:path";
import { expect } from "chai";
import { build } from "esbuild";
import { project, ROOT, rewindJson, start, tempDir } from "./support/cli.js";
import { startProvider } from "./support/servers.js";

const FOR_NODE = { bundle: true, platform: "node", format: "esm", logLevel: "silent" };

const read = (file) => fs.readFileSync(path.join(ROOT, file), "utf8");
const { outputs } = JSON.parse(read("dist/metafile.json"));

/** The files of `dist/` that load with these entry points and, if `lazily`, those that they can load later. */
function loadedWith(modules, { lazily = false } = {}) {
  const bundleOf = (module) => Object.keys(outputs).find((file) => outputs[file].entryPoint?.endsWith(module));
  const files = new Set(modules.map(bundleOf));
  for (const file of files) {
    for (const { path: chunk, kind, external } of outputs[file].imports) {
      if (!external && (lazily || kind !== "dynamic-import")) files.add(chunk);
    }
  }
  return [...files];
}

const inputsOf = (files) => files.flatMap((file) => Object.keys(outputs[file].inputs));

describe("the build", () => {
  const START_UPS = {
    "the preload": ["src/register.ts"],
    "the library": ["src/index.ts"],
    record: ["src/cli/main.ts", "src/cli/commands/record.ts"],
    replay: ["src/cli/main.ts", "src/cli/commands/replay.ts"],
  };
  for (const [name, modules] of Object.entries(START_UPS)) {
    it(`starts ${name} from a few files, since each takes half a millisecond`, () => {
      expect(loadedWith(modules).length).to.be.within(2, 30);
    });
  }

  it("loads zod only when the library is asked for an operation", () => {
    const inputs = inputsOf(loadedWith(["src/index.ts"]));
    expect(inputs).to.include("src/library/with-session.ts");
    expect(inputs.filter((file) => file.includes("node_modules/zod/"))).to.eql([]);
  });

  it("keeps the command line out of what an app's bundler takes in", () => {
    const inputs = inputsOf(loadedWith(["src/index.ts", "src/testing.ts"], { lazily: true }));
    expect(inputs.filter((file) => /^src\/(cli|ui)\/|node_modules\/(commander|@grpc)\//.test(file))).to.eql([]);
  });

  it("loads the MCP SDK only for the mcp command, and without its JSON Schema validator", () => {
    const holders = Object.keys(outputs).filter((file) => inputsOf([file]).join().includes("@modelcontextprotocol/"));
    expect(holders.map((file) => outputs[file].entryPoint)).to.eql(["entry:src/cli/commands/mcp.ts"]);
    expect(inputsOf(holders).filter((file) => file.includes("node_modules/ajv"))).to.eql([]);
  });

  it("maps a line of a bundle to its line in the source", () => {
    const [file] = Object.keys(outputs).filter((name) => "src/base/command-line.ts" in outputs[name].inputs);
    const lineIn = (name) =>
      read(name)
        .split("\n")
        .findIndex((line) => line.includes("return shellWords([PROGRAM"));
    const [, inline] = /sourceMappingURL=data:.*,(.*)/.exec(read(file)) ?? [];
    const found = new SourceMap(JSON.parse(inline ? atob(inline) : read(`${file}.map`))).findEntry(lineIn(file), 20);
    expect(found.originalSource).to.match(/src\/base\/command-line\.ts$/);
    expect(found.originalLine).to.equal(lineIn("src/base/command-line.ts"));
  });

  it("tells an app's bundler to leave tsx alone", () => {
    const chunks = Object.keys(outputs).filter((file) => "src/runners/user-module.ts" in outputs[file].inputs);
    expect(
      chunks
        .filter((file) => file.endsWith(".js"))
        .map(read)
        .join(),
    ).to.match(/webpackIgnore: true \*\/\s*"tsx/);
  });

  it("gives a library that records when it is bundled into an app, away from any node_modules", async () => {
    const provider = await startProvider();
    const app = `import { withSession } from "rewind-otel";
      const body = JSON.stringify({ model: "gpt-4o-mini", messages: [{ role: "user", content: "Hi" }] });
      await withSession("talk", {}, async () => (await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body })).text());`;
    const cwd = tempDir();
    const entryPoints = [path.join(project({ "app.mjs": app }), "app.mjs")];
    const { warnings } = await build({ entryPoints, outfile: path.join(cwd, "app.mjs"), ...FOR_NODE });
    expect(warnings).to.eql([]);
    const { code, stderr } = await start(process.execPath, ["app.mjs"], { cwd, env: provider.keyless }).done;
    expect([code, stderr]).to.eql([0, ""]);
    expect(await rewindJson(["show", "talk", "--step", "0"], { cwd })).to.deep.include({ kind: "model" });
  });

  it("publishes the licence of each package that it inlines", () => {
    const notices = read("dist/THIRD-PARTY-NOTICES.txt");
    for (const name of ["zod", "commander", "preact", "@grpc/grpc-js", "@opentelemetry/api"]) {
      expect(notices)
        .to.include(`\n${name} `)
        .and.include(read(`node_modules/${name}/LICENSE`).trim());
    }
  });
});

describe("the benchmarks", () => {
  it("import only modules and names that exist", async () => {
    const entryPoints = ["test/bench/*.js", "test/bench/programs/*.js"];
    const options = { entryPoints, absWorkingDir: ROOT, outdir: tempDir(), packages: "external", write: false };
    expect((await build({ ...options, ...FOR_NODE })).warnings).to.eql([]);
  });
});
