import { execFileSync } from "node:child_process";
import path from "node:path";
import { expect } from "chai";
import { ROOT, start, tempDir, writeFiles } from "../support/cli.js";
import { linkPackages } from "../support/link-packages.js";
import { API_KEY, echo, startProvider } from "../support/servers.js";
import { typeCheck } from "../support/type-check.js";
import { INSTALL_TIMEOUT_MS } from "./support/corpus.js";
import { installPacked, npm } from "./support/packed.js";
import { TRACING_APPS } from "./support/tracing-apps.js";

const TSX = path.join(ROOT, "node_modules/tsx/dist/cli.mjs");
const CLI = "node_modules/.bin/rewind-otel";

/** What Node's own type stripping cannot load: an enum, a path alias, an import with no extension, and `.js` for `.ts`. */
const TYPESCRIPT_PROJECT = {
  "tsconfig.json": JSON.stringify({ compilerOptions: { paths: { "~/*": ["./lib/*"] } } }),
  "lib/level.ts": "export enum Level { High = 1 }",
  "lib/model.ts": 'export const model: string = "gpt-4o-mini";',
  "lib/index.ts": 'export * from "./level";\nexport * from "./model.js";',
  "scorer.ts": 'import { Level } from "~/index";\nexport default (): number => Level.High;',
  "handler.ts": `
    import { Level, model } from "~/index";
    export async function handle(text: string): Promise<string> {
      const content = [text, Level.High].join(" ");
      const body = JSON.stringify({ model, messages: [{ role: "user", content }] });
      const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body });
      return (await response.json()).choices[0].message.content;
    }`,
  "app.ts": `
    import { withSession } from "rewind-otel";
    import { handle } from "./handler";
    withSession("talk", { input: "Hi" }, handle).then(console.log);`,
};

async function node(cwd, args, env) {
  const { code, stdout, stderr } = await start(process.execPath, args, { cwd, env }).done;
  expect(code, stdout + stderr).to.equal(0);
  return stdout;
}

/** Asks for the starter's tool, then answers with what it gave. */
function lookUpOrder(request) {
  if (request.messages.length > 1) return `${JSON.stringify(request.messages.at(-1).parts)} ${echo(request)}`;
  return [{ type: "tool_call", id: "call_1", name: request.tools[0].name, arguments: { id: "A-17" } }];
}

describe("the installed package", () => {
  const projects = {};

  before(async function () {
    this.timeout(INSTALL_TIMEOUT_MS);
    const manifests = Object.entries(TRACING_APPS).map(([line, { dependencies }]) => [line, { dependencies }]);
    await Promise.all(
      [["empty", {}], ...manifests].map(async ([name, manifest]) => {
        projects[name] = await installPacked(manifest);
      }),
    );
  });

  // These come first: the quickstarts add the SDKs to the same project.
  describe("with no SDK", () => {
    it("takes under 25 MB of disk, with all that it depends on", () => {
      const usage = execFileSync("du", ["-sk", "node_modules"], { cwd: projects.empty.dir, encoding: "utf8" });
      expect(Number.parseInt(usage, 10) * 1024).to.be.below(25e6);
    });

    it("runs the demo, and then the command that it suggests", async () => {
      const shell = (command) =>
        start("bash", ["-c", command], { cwd: projects.empty.dir, env: { TMPDIR: tempDir() } }).done;
      const { code, stdout } = await shell("npx --offline rewind-otel demo");
      const [, diff] = /next: (npx rewind-otel diff .*)\n +npx rewind-otel ui\n$/.exec(stdout);
      expect([code, (await shell(diff)).stdout]).to.satisfy(
        ([code, text]) => code === 0 && /first differ at step 2/.test(text),
      );
    });

    it("says how to install the S3 client, before the agent runs", async () => {
      const env = { AWS_ENDPOINT_URL_S3: "http://127.0.0.1:9", AWS_EC2_METADATA_DISABLED: "true" };
      const args = [CLI, "record", "--store", "s3://bucket", "--", "node", "--print", "1"];
      const { code, stdout, stderr } = await start(process.execPath, args, { cwd: projects.empty.dir, env }).done;
      expect([code, stdout]).to.eql([2, ""]);
      expect(stderr).to.include("npm install @aws-sdk/client-s3");
    });

    it("can be required from CommonJS, and says how to install a missing SDK", async () => {
      const program = `
        const rewind = require("rewind-otel");
        console.log(typeof require("rewind-otel/testing").withRecording);
        for (const preset of [rewind.createOpenAIRewind, rewind.createAnthropicRewind]) {
          try { preset(); } catch (error) { console.log(error instanceof rewind.ConfigurationError, error.next); }
        }`;
      expect(await node(projects.empty.dir, ["--input-type=commonjs", "--eval", program])).to.equal(
        "function\ntrue Run: npm install openai\ntrue Run: npm install @anthropic-ai/sdk\n",
      );
    });
  });

  for (const type of ["module", "commonjs"]) {
    it(`loads a handler and a scorer in TypeScript, in a project of type ${type}`, async () => {
      const cwd = path.join(projects.empty.dir, type);
      const server = await startProvider();
      writeFiles(cwd, { ...TYPESCRIPT_PROJECT, "package.json": JSON.stringify({ type }) });
      const recorded = await node(cwd, ["--import", "tsx", "app.ts"], server.keyless);
      const cli = path.join("..", CLI);
      const handler = ["--handler", "handler.ts#handle"];
      expect(await node(cwd, [cli, "replay", "talk", ...handler], server.keyless)).to.equal(recorded);
      const fork = ["fork", "talk", "--step", "0", "--response", "Edited", "--scorer", "scorer.ts"];
      // The exit code is 0 only if the scorer gave a full score.
      expect(await node(cwd, [cli, ...fork, ...handler], server.keyless)).to.include("Edited");
      expect(server.requests).to.have.length(1);
    });
  }

  describe("each quickstart", () => {
    // The project is CommonJS, as `npm init` leaves it, so `.ts` and `.mts` are the two module systems.
    const starters = ["openai", "openai-compatible", "openrouter", "anthropic"].map((provider) => ({
      provider,
      files: [`${provider}.ts`, `${provider}.mts`],
    }));

    before(async () => {
      const { dir } = projects.empty;
      linkPackages(dir, ["@types/node", "openai", "@anthropic-ai/sdk"]);
      for (const { provider, files } of starters) {
        const code = await node(dir, [CLI, "quickstart", provider, "--format", "ts"]);
        writeFiles(dir, Object.fromEntries(files.map((file) => [file, code])));
      }
    });

    it("type-checks", () =>
      typeCheck(
        projects.empty.dir,
        starters.flatMap(({ files }) => files),
      ));

    for (const { provider, files } of starters) {
      it(`records and replays on ${provider}, twice in one store`, async () => {
        const server = await startProvider(lookUpOrder);
        const env = { ...server.env };
        for (const vendor of ["OPENROUTER", "COMPATIBLE"]) {
          Object.assign(env, { [`${vendor}_BASE_URL`]: `${server.url}/v1`, [`${vendor}_API_KEY`]: API_KEY });
        }
        for (const file of files) {
          const stdout = await node(projects.empty.dir, [TSX, file], env);
          expect(stdout).to.match(/^recorded: (.*shipped.*)\nreplayed: \1\n/);
        }
        expect(server.requests).to.have.length(2 * files.length);
      });
    }
  });

  for (const [line, { source }] of Object.entries(TRACING_APPS)) {
    describe(`beside OpenTelemetry ${line}`, () => {
      it("installs with no conflict", async () => {
        const { dir, warnings } = projects[line];
        expect(warnings).not.to.match(/ERESOLVE|peer/i);
        await npm(["ls", "--all"], dir);
      });

      it("type-checks, and stores sessions through the processor and the exporter", async () => {
        const { dir } = projects[line];
        const server = await startProvider();
        writeFiles(dir, { "app.mts": source });
        linkPackages(dir, ["@types/node"]);
        await typeCheck(dir, ["app.mts"], { skipLibCheck: true });
        expect(await node(dir, [TSX, "app.mts"], server.keyless)).to.equal("exact 2 true\n".repeat(4));
        expect(server.requests).to.have.length(2);
      });
    });
  }
});
