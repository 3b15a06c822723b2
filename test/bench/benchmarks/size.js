/** Whether the commands that read sessions grow faster than the bytes on disk, when there is ten times as much. */
import fs from "node:fs";
import path from "node:path";
import { CLI, tempDir } from "../../support/cli.js";
import { mebibytes, median, megabytes, printTable, seconds, times, whole } from "../figures.js";
import { writeSession } from "../made-sessions.js";
import { folderBytes, node, program, remove, usageOf, withProvider } from "../processes.js";

const TURNS = [150, 1500];
const SESSIONS = [1000, 10_000];
const STEPS_OF_LISTED = 3;
const AGENT = program("long-agent.js");
const MCP_CALLS = [
  {
    id: 1,
    method: "initialize",
    params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "b", version: "1" } },
  },
  { id: 2, method: "tools/call", params: { name: "inspect", arguments: { session: "s" } } },
];

/** In each, LAST is the last model call, OUT a new path, and AGENT the agent's command. */
const COMMANDS = [
  "list",
  "list --grep absent-text",
  "triage",
  "inspect s",
  "show s LAST",
  "context s LAST",
  "tool s",
  "entropy s",
  "verify s",
  "doctor s",
  "diff s s",
  "diff s forked",
  "report s --out OUT",
  "export s --out OUT",
  "import exported.jsonl --store OUT",
  "pack s OUT",
  "unpack packed.rewind --store OUT",
  "upload .rewind --store OUT",
  "checkout s --out OUT",
  "prune --older-than 1d --dry-run",
  "delete s --dry-run",
  "fork s LAST --append-user More --out OUT",
  ["ui --port 0", askPage],
  ["mcp", askMcp],
  ["serve s --port 0", ({ printed }) => printed("export ")],
];
/** These run the agent, which itself sends more with each turn. */
const WITH_AGENT = [
  "replay s -- AGENT",
  ["replay s --ignore-pattern 20..-..-.. -- AGENT", undefined, { TODAY: "2026-02-02" }],
  "fork s LAST --append-user More --out OUT -- AGENT",
  "promote s --out OUT -- AGENT",
  "search s --step LAST --candidate a::Brief --goal-regex . --max-rollouts 2 -- AGENT",
  "blame s --goal-contains absent-text --max-rollouts 2 -- AGENT",
  "experiment s --step LAST --append-user More --repeat 1 --goal-regex . -- AGENT",
];

export function longSessions(rounds) {
  return withProvider(async (providerEnv) => {
    const env = { ...providerEnv, TODAY: "2026-01-01" };
    const projects = [];
    for (const turns of TURNS) projects.push(await recordProject(turns, env));
    const rowOf = (command) => {
      const [line, meanwhile, more] = [command].flat();
      const server = meanwhile && meanwhile !== askMcp && { BENCH_SERVER: "1" };
      const title = `\`${line.replace(/ (--\S+ )?OUT| --(?!grep|ignore)\S.*?(?= -- AGENT|$)/g, "").replace(/ -- AGENT/, "")}\``;
      return growthRow(title, rounds, async (index) => {
        // What one command adds to the store must not weigh on the next.
        const [cwd, out] = [projects[index], path.join(tempDir(), "out")];
        const kept = fs.readdirSync(path.join(cwd, ".rewind"));
        const values = {
          LAST: String(TURNS[index] - 1),
          OUT: out,
          AGENT: [process.execPath, AGENT, String(TURNS[index])],
        };
        const words = line.split(" ").flatMap((word) => values[word] ?? word);
        // These two end with 1, for a difference and for no step to blame.
        const codes = /^(diff s forked|blame)/.test(line) ? [1] : [0];
        const usage = await usageOf([CLI, ...words], { cwd, env: { ...env, ...server, ...more }, meanwhile, codes });
        for (const name of fs.readdirSync(path.join(cwd, ".rewind")))
          if (!kept.includes(name)) remove(path.join(cwd, ".rewind", name));
        remove(out);
        return usage;
      });
    };
    const head = ["", ...TURNS.map((turns) => `${whole(turns)} turns`), "growth"];
    const rows = [diskRow(projects.map((cwd) => path.join(cwd, ".rewind/s")))];
    for (const command of COMMANDS) rows.push(await rowOf(command));
    printTable(head, rows);
    const alone = (index) => usageOf([AGENT, String(TURNS[index])], { cwd: tempDir(), env });
    const agentRows = [await growthRow("the agent alone", rounds, alone)];
    for (const command of WITH_AGENT) agentRows.push(await rowOf(command));
    printTable(head, agentRows);
    projects.forEach(remove);
  });
}

/** A folder with the session `s`, a fork of it in which every answer after the third differs, an export and a pack. */
async function recordProject(turns, env) {
  const cwd = tempDir();
  const rewind = (...args) => node([CLI, ...args], { cwd, env });
  const agent = ["--", process.execPath, AGENT, String(turns)];
  await rewind("record", "--id", "s", ...agent);
  await rewind("fork", "s", "3", "--id", "forked", "--response", "Another answer.", "--tool-miss", "live", ...agent);
  await rewind("export", "s", "--out", "exported.jsonl");
  await rewind("pack", "s", "packed.rewind");
  return cwd;
}

async function askMcp({ child, printed }) {
  for (const call of MCP_CALLS) {
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...call })}\n`);
    await printed(`"id":${call.id}`);
  }
}

/** What the page asks for when it opens the session, and a search in it. */
async function askPage({ printed }) {
  const { stdout, stderr } = await printed("http://");
  const [, origin, token] = /(http:\/\/[\d.:]+)\S*token=(\w+)/.exec(stdout + stderr);
  for (const operation of ["overview", "checkup", "find"]) {
    const body = JSON.stringify({ session: "s", ...(operation === "find" && { query: "absent-text" }) });
    const headers = { origin, authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await fetch(`${origin}/api/${operation}`, { method: "POST", headers, body });
    if (!response.ok) throw new Error(`${operation}: ${await response.text()}`);
    await response.arrayBuffer();
  }
}

export async function largeStores(rounds) {
  const stores = SESSIONS.map((sessions) => {
    const store = tempDir();
    for (let number = 0; number < sessions; number++) writeSession(store, `s${number}`, STEPS_OF_LISTED);
    return store;
  });
  const list = (index) => usageOf([CLI, "--store", stores[index], "list"]);
  const listCold = (index) => {
    remove(path.join(stores[index], "indexes"));
    return list(index);
  };
  const rows = [
    diskRow(stores),
    await growthRow("`list` with no index, which it builds", rounds, listCold),
    await growthRow("`list` with the index", rounds, list),
  ];
  printTable(["", ...SESSIONS.map((sessions) => `${whole(sessions)} sessions`), "growth"], rows);
  stores.forEach(remove);
}

function diskRow(folders) {
  const [small, large] = folders.map(folderBytes);
  return ["on disk", megabytes(small), megabytes(large), times(large / small)];
}

/** `usage` measures the small case for 0, and the large one for 1. */
async function growthRow(title, rounds, usage) {
  const samples = [];
  for (let round = 0; round < rounds; round++) samples.push([await usage(0), await usage(1)]);
  const of = (index, field) => median(samples.map((sample) => sample[index][field]));
  const cost = (index) => `${seconds(of(index, "cpuMs"))}, ${mebibytes(of(index, "peakMiB"))}`;
  const growth = (field) => times(median(samples.map(([small, large]) => large[field] / small[field])));
  return [title, cost(0), cost(1), `${growth("cpuMs")}, ${growth("peakMiB")}`];
}
