import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { expect } from "chai";
import { ROOT, tempDir, writeFiles } from "../support/cli.js";
import { installConda, installPackage } from "./support/install.js";

const run = promisify(execFile);
const PNPM = { 20: "pnpm@10", 22: "pnpm@10", 24: "pnpm@latest" };

/** Nothing that `npm run` has told this process. */
function envWith(...programs) {
  const own = Object.entries(process.env).filter(([name]) => !/^(npm_(?!config_registry)|INIT_CWD)/.test(name));
  return { ...Object.fromEntries(own), PATH: [...programs.map(path.dirname), process.env.PATH].join(path.delimiter) };
}

describe("the last commit, installed as the README says", function () {
  this.timeout(20 * 60_000);
  const readme = fs.readFileSync(path.join(ROOT, "README.md"), "utf8");
  const installs = {
    npm: { tarball: 'npm install "$TARBALL"', git: /^npm install .*REPOSITORY.*/m.exec(readme)[0] },
    pnpm: { tarball: `${/`(pnpm add .*)TARBALL`/.exec(readme)[1]} "$TARBALL"`, git: /^SOURCE=.*\n.*/m.exec(readme)[0] },
  };
  const sources = { REPOSITORY: `file://${path.resolve(ROOT)}` };

  before(async () => {
    const clone = tempDir();
    await run("git", ["clone", "--quiet", ROOT, clone]);
    const { stdout } = await run("bash", ["-c", "npm install >&2 && npm pack"], { cwd: clone, env: envWith() });
    sources.TARBALL = path.join(clone, stdout.trim().split("\n").at(-1));
  });

  for (const [version, pnpm] of Object.entries(PNPM)) {
    for (const manager of ["npm", "pnpm"]) {
      for (const source of ["tarball", "git"]) {
        it(`runs the demo and its advice: Node ${version}, ${manager}, from ${source}`, async () => {
          const node = await installConda(`TEST_NODE_${version}`, "node", `nodejs=${version}`);
          const env = envWith(node, path.join(await installPackage(pnpm, node), "node_modules/.bin/pnpm"));
          const cwd = tempDir();
          const shell = async (command) =>
            (await run("bash", ["-c", command], { cwd, env: { ...env, ...sources } })).stdout;
          writeFiles(cwd, { "package.json": "{}" });
          await shell(installs[manager][source]);
          const exec = manager === "npm" ? "npx" : "pnpm exec";

          expect(await shell("node --version")).to.match(new RegExp(`^v${version}\\.`));
          const told = await shell(`TMPDIR=${tempDir()} ${exec} rewind-otel demo`);
          expect(told).to.include("The run was lost at step 2").and.include("The test passes");
          expect(await shell(`${/next: (.*)/.exec(told)[1]} || true`)).to.include("They first differ at step 2.");
        });
      }
    }
  }
});
