/**
 * Follows a guide in one shell, as a reader does.
 * - In a `console` block each `$ ` line is typed, and must print what follows it, where `…` stands for any text.
 *   A command that is shown with no output must print nothing and succeed.
 * - A block with `title=FILE` is saved as that file, or applied to it if it is a `diff`.
 */
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { marked } from "marked";
import { ROOT, start, writeFiles } from "../../support/cli.js";
import { freePort } from "./minio.js";

const PORTS = /\b(3000|4300|4318|4321|8000)\b/g;
const START_UP_MS = 60_000;

/** What differs from run to run: generated ids, dates, durations and tickets. */
const VOLATILE = /\d{8}-\d{6}-[\da-f]+|\d{4}-\d\d-\d\d( \d\d:\d\d)?|\b[\d.]+m?s\b|(?<=ticket\s+)\d+|\b[\da-f]{8,}\b/g;

const comparable = (text) => text.replace(VOLATILE, "_").replace(/\s+/g, " ").trim();

function matches(output, shown) {
  const pieces = comparable(shown).split(/ ?… ?/);
  return new RegExp(`^${pieces.map((piece) => piece.replace(/[^\w ]/g, "\\$&")).join(".*")}$`).test(comparable(output));
}

/** `page` is a path from the top of the repository. The ports that it names are replaced by free ones. */
export async function followGuide(page, { cwd, env }) {
  const text = fs.readFileSync(path.join(ROOT, page), "utf8");
  const ports = {};
  for (const port of new Set(text.match(PORTS))) ports[port] = await freePort();
  const blocks = marked.lexer(text.replace(PORTS, (port) => ports[port])).filter(({ type }) => type === "code");
  const shell = openShell(cwd, env);
  try {
    for (const { lang, text } of blocks) {
      const [, file] = /title=(\S+)/.exec(lang) ?? [];
      if (file)
        writeFiles(cwd, { [file]: lang.startsWith("diff") ? patched(path.join(cwd, file), text) : `${text}\n` });
      else expect(lang, `a block that no test runs:\n${text}`).to.equal("console");
      // `inspect` prints the agent's command under its first line, as if it were typed.
      for (const entry of file ? [] : text.split(/(?<!· exit \d+\n)^\$ /m).slice(1)) {
        const [, command, shown] = /^((?:.*\\\n)*.*)\n?([\s\S]*)/.exec(entry);
        await shell.type(command, shown);
      }
    }
  } finally {
    await shell.close();
  }
}

function patched(file, diff) {
  const [before, after] = ["-", "+"].map((sign) => diff.match(new RegExp(`(?<=^[ \\${sign}]).*`, "gm")).join("\n"));
  const source = fs.readFileSync(file, "utf8");
  expect(source).to.include(before);
  return source.replace(before, () => after);
}

function openShell(cwd, env) {
  const { child, printed } = start("bash", [], { cwd, env, input: null, detached: true });
  child.stdin.write("exec 2>&1\n");
  let read = 0;
  let typed = 0;
  return {
    async type(command, shown) {
      const prompt = `[prompt ${++typed}]`;
      // The next command can still read this one's `$?`.
      child.stdin.write(`{ ${command}\n} </dev/null; code=$?; echo "${prompt}$code"; (exit $code)\n`);
      const all = await printed(prompt);
      const output = () => all.stdout.slice(read).replace(/\[prompt \d+\]\d+\n/, "");
      // A server prints once it is ready, which is after the next prompt.
      const deadline = Date.now() + (command.endsWith("&") ? START_UP_MS : 0);
      while (!matches(output(), shown) && Date.now() < deadline) await sleep(50);
      expect(matches(output(), shown), `$ ${command}\n${output()}\nThe guide shows:\n${shown}`).to.equal(true);
      if (!shown.trim()) expect(all.stdout, command).to.include(`${prompt}0`);
      read = all.stdout.length;
    },
    async close() {
      process.kill(-child.pid, "SIGKILL");
      await once(child, "exit");
    },
  };
}
