import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { ROOT, tempDir } from "../../support/cli.js";

const CORPUS = path.resolve(ROOT, "../shared/corpus");
const MANIFESTS = ["package.json", "package-lock.json", ".npmrc"];

/** The Mocha timeout for a hook that may have to install the agents' packages. */
export const INSTALL_TIMEOUT_MS = 10 * 60_000;

export function corpusPath(...parts) {
  if (!fs.existsSync(CORPUS)) throw new Error(`The integration suite needs the test corpus in ${CORPUS}.`);
  return path.join(CORPUS, ...parts);
}

/** A writable copy of `corpus/agents` with its packages installed. The packages are shared: do not change them. */
export async function installedAgents() {
  const dir = tempDir();
  copyWritable(corpusPath("agents"), dir);
  fs.symlinkSync(await installedFrom(corpusPath("agents")), path.join(dir, "node_modules"));
  return dir;
}

/**
 * Installs once for each lock file. The folder gets its name only when it is complete, so there is no lock to go stale:
 * processes that race each install a copy, and all use the first to be renamed.
 */
export async function installedFrom(folder) {
  const digest = createHash("sha256");
  for (const name of MANIFESTS) digest.update(fs.readFileSync(path.join(folder, name)));
  const cache = path.join(os.tmpdir(), `rewind-corpus-${os.userInfo().uid}-${digest.digest("hex").slice(0, 16)}`);
  const packages = path.join(cache, "node_modules");
  if (fs.existsSync(packages)) return packages;

  const staging = fs.mkdtempSync(`${cache}-installing-`);
  try {
    for (const name of MANIFESTS) copyWritable(path.join(folder, name), path.join(staging, name));
    await promisify(execFile)("npm", ["ci", "--loglevel=error"], { cwd: staging });
    fs.renameSync(staging, cache);
  } catch (error) {
    if (!fs.existsSync(packages)) throw error;
  } finally {
    fs.rmSync(staging, { recursive: true, force: true });
  }
  return packages;
}

/** `fs.cpSync` would keep the corpus's read-only modes. */
function copyWritable(from, to) {
  if (!fs.statSync(from).isDirectory()) return fs.writeFileSync(to, fs.readFileSync(from));
  fs.mkdirSync(to, { recursive: true });
  for (const name of fs.readdirSync(from)) copyWritable(path.join(from, name), path.join(to, name));
}

/** The environment in which a corpus agent talks to the provider at `url`. */
export function settingsFor(app, url) {
  const source = fs.readFileSync(corpusPath("agents/apps", app), "utf8");
  return {
    OPENAI_BASE_URL: `${url}/v1`,
    // The AI SDK wants the version in the base URL, and Anthropic's own SDK adds it.
    ANTHROPIC_BASE_URL: source.includes("@ai-sdk/anthropic") ? `${url}/v1` : url,
    OPENAI_AGENTS_DISABLE_TRACING: "1",
  };
}
