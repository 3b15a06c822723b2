import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { CLI, start, tempDir, writeFiles } from "../../support/cli.js";
import { installNode, installPackage } from "../support/install.js";
import { startNetwork } from "../support/network.js";

export const BROKEN = "export const add = (a, b) => a - b;\n";
export const FIXED = "export const add = (a, b) => a + b;\n";
export const PROJECT_SECRET = "plain-project-secret-0815";

const GIT_ENV = {
  GIT_AUTHOR_NAME: "Ada",
  GIT_AUTHOR_EMAIL: "ada@example.com",
  GIT_COMMITTER_NAME: "Ada",
  GIT_COMMITTER_EMAIL: "ada@example.com",
};

export function git(cwd, ...args) {
  return execFileSync("git", args, { cwd, env: { PATH: process.env.PATH, ...GIT_ENV }, encoding: "utf8" });
}

/** The words that start the agent. A script of ours is put beside the package, which it imports. */
function programIn(installed, name, node) {
  if (!name.endsWith(".mjs")) return [path.join(installed, "node_modules/.bin", name)];
  fs.copyFileSync(new URL(name, import.meta.url), path.join(installed, name));
  return [node, path.join(installed, name)];
}

/** A user's machine with `agent` installed and set up: a home folder, a git project with a bug, and only loopback. */
export async function setUpMachine(agent, givenNode) {
  const node = givenNode ?? (await installNode());
  const program = programIn(await installPackage(agent.package, node), agent.command[0], node);
  const network = await startNetwork();
  const root = tempDir();
  const [project, home, outside, store] = ["project", "home", "outside", "store"].map((name) => path.join(root, name));

  for (const folder of [home, outside]) fs.mkdirSync(folder);
  for (const [name, content] of Object.entries(agent.home ?? {})) {
    writeFiles(home, { [name]: typeof content === "string" ? content : JSON.stringify(content, null, 2) });
  }
  writeFiles(project, { "calc.js": BROKEN, ".gitignore": ".env\n", ".env": `DEPLOY_TOKEN=${PROJECT_SECRET}\n` });
  git(project, "init", "--quiet", "--initial-branch=main");
  git(project, "add", ".");
  git(project, "commit", "--quiet", "--message=Add the calculator");

  const env = {
    PATH: [path.dirname(node), process.env.PATH].join(path.delimiter),
    HOME: home,
    LANG: "C.UTF-8",
    NO_COLOR: "1",
    DO_NOT_TRACK: "1",
    REWIND_STORE: store,
    OPENAI_BASE_URL: undefined,
    ANTHROPIC_BASE_URL: undefined,
    ...GIT_ENV,
    ...agent.env,
  };
  const launcher = [...network.enter, node, CLI];
  return {
    project,
    home,
    outside,
    store,
    network,
    program,
    launcher,
    env,
    command: (prompt) => [...program, ...agent.command.slice(1), prompt],
    rewind(args, { cwd = project, env: more } = {}) {
      const [first, ...rest] = [...launcher, ...args.map(String)];
      return start(first, rest, { cwd, env: { ...env, ...more } }).done;
    },
  };
}

/** Each path under the folders, with its mode and a hash of its bytes. */
export function contentsOf(...folders) {
  const paths = folders.flatMap((folder) =>
    fs.readdirSync(folder, { recursive: true }).map((name) => path.join(folder, name)),
  );
  const describe = (file) => {
    const stats = fs.lstatSync(file);
    const bytes = stats.isFile() ? fs.readFileSync(file) : stats.isSymbolicLink() ? fs.readlinkSync(file) : "";
    return `${stats.mode.toString(8)} ${createHash("sha256").update(bytes).digest("hex")}`;
  };
  return Object.fromEntries(paths.map((file) => [file, describe(file)]));
}
