import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { cleanEnv, rewindInProcess, tempDir, writeFiles } from "./cli.js";
import { startProvider } from "./servers.js";

const AUTHOR = { GIT_AUTHOR_NAME: "t", GIT_AUTHOR_EMAIL: "t@example.com" };
const GIT_ENV = { ...AUTHOR, GIT_COMMITTER_NAME: "t", GIT_COMMITTER_EMAIL: "t@example.com" };

/** A hand-written tool loop. Each answer is an action in JSON, or the closing words. */
const AGENT = `
import { spawnSync } from "node:child_process";
import fs from "node:fs";
const shell = (line) => spawnSync("sh", ["-c", line + " 2>&1"], { encoding: "utf8" }).stdout;
const messages = [{ role: "system", content: "Be quick." }, { role: "user", content: "Go." }];
for (;;) {
  const body = JSON.stringify({ model: "gpt-4o-mini", messages });
  const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body });
  const { content } = (await response.json()).choices[0].message;
  if (!content.startsWith("{")) break;
  const { run, read, write, text } = JSON.parse(content);
  const result = run ? shell(run) : read ? fs.readFileSync(read, "utf8") : (fs.writeFileSync(write, text) ?? "done");
  messages.push({ role: "assistant", content }, { role: "user", content: "> " + result });
}
for (const line of process.argv.slice(2)) console.log(JSON.stringify(spawnSync("sh", ["-c", line]).stdout.toString()));
`;

export function sh(cwd, script) {
  const env = cleanEnv({ ...GIT_ENV, HOME: cwd, GIT_OPTIONAL_LOCKS: "0" });
  return execFileSync("sh", ["-ec", script], { cwd, env, encoding: "utf8", stdio: "pipe" });
}

/** Each path under a folder, with what it holds. `withGit` adds the repository's own files and all times. */
export function tree(root, withGit = false) {
  const found = {};
  const visit = (folder) => {
    for (const name of fs.readdirSync(path.join(root, folder))) {
      const relative = path.posix.join(folder, name);
      const file = path.join(root, relative);
      const stats = fs.lstatSync(file);
      if (name === ".git" && !withGit) continue;
      if (stats.isDirectory()) visit(relative);
      const content = stats.isFile() && `${stats.mode & 0o100 ? "x " : ""}${fs.readFileSync(file, "latin1")}`;
      const held = stats.isSymbolicLink() ? `-> ${fs.readlinkSync(file)}` : stats.isFile() ? content : "folder";
      found[relative] = withGit ? [held, stats.mtimeMs] : held;
    }
  };
  visit("");
  return found;
}

/**
 * A project, a coding agent that lives outside it, and a model that follows `model.actions`: a list, or a function of the
 * turn and the system prompt. `model.seen` has the result of each action.
 */
export async function codingProject(files, setup = "git init -qb main; git add -A; git commit -qm first") {
  const outer = tempDir();
  const top = path.join(outer, "app");
  fs.mkdirSync(top);
  writeFiles(outer, { "agent.mjs": AGENT, "home/.keep": "" });
  writeFiles(top, files);
  sh(top, setup);

  const model = { actions: [], seen: [] };
  const server = await startProvider(({ messages }) => {
    const texts = messages.map(({ parts }) => parts[0].content);
    const turn = messages.filter(({ role }) => role === "assistant").length;
    if (turn > 0) model.seen[turn - 1] = texts.at(-1).slice(2);
    const action = Array.isArray(model.actions) ? model.actions[turn] : model.actions(turn, texts[0]);
    return action ? JSON.stringify(action) : "Done.";
  });
  const env = { ...server.env, ...GIT_ENV, HOME: path.join(outer, "home"), REWIND_STORE: path.join(outer, "store") };
  const app = {
    outer,
    top,
    cwd: top,
    env,
    model,
    server,
    /** Commands that the agent runs on its way out. */
    atExit: [],
    rewind: (...args) => rewindInProcess(args, { cwd: app.cwd, env }),
    run: (...args) => app.rewind(...args, "--", "node", path.join(outer, "agent.mjs"), ...app.atExit),
    async record(actions) {
      model.actions = actions;
      const recorded = await app.run("record", "--id", "s");
      if (recorded.code !== 0) throw new Error(recorded.stderr);
      return recorded;
    },
    async checkout(...args) {
      const out = path.join(tempDir(), "out");
      const result = await app.rewind("checkout", ...args, "--out", out);
      if (result.code !== 0) throw new Error(result.stderr);
      return out;
    },
  };
  return app;
}
