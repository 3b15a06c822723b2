/** What `triage` costs beside `list` on the same store, in which every tenth session has a fault. */
import assert from "node:assert/strict";
import path from "node:path";
import { CLI, tempDir } from "../../support/cli.js";
import { chat, rateLimited, toolCall, writeSession as writeScripted } from "../../support/scripted-session.js";
import { median, printTable, seconds, whole, withRange } from "../figures.js";
import { writeSession } from "../made-sessions.js";
import { remove, usageOf } from "../processes.js";

const SESSIONS = 10_000;
const FAULTY_EVERY = 10;
const asked = chat({ tool: "weather" });
const FAULTS = [
  () => [0, 1, 2].flatMap(() => [asked, toolCall("weather", { city: "Paris" }, "mild")]),
  (number) => [asked, toolCall("weather", { city: "Paris" }, { error: `Station ${number} is down` }), chat()],
  () => [rateLimited()],
  () => [chat({ answer: "" })],
];

export async function triage(rounds) {
  const dir = tempDir();
  const store = path.join(dir, ".rewind");
  for (let number = 0; number < SESSIONS; number++) {
    const fault = FAULTS[(number / FAULTY_EVERY) % FAULTS.length];
    if (fault) writeScripted(dir, `s${number}`, fault(number));
    else writeSession(store, `s${number}`, 3);
  }
  const rows = [await row("no index", store, rounds, true), await row("with the index", store, rounds, false)];
  printTable([`${whole(SESSIONS)} sessions, CPU time`, "`list`", "`triage`", "ratio"], rows);
  remove(dir);
}

async function row(title, store, rounds, isCold) {
  const run = (command) => {
    if (isCold) remove(path.join(store, "indexes"));
    return usageOf([CLI, "--store", store, command]);
  };
  const samples = [];
  for (let round = 0; round < rounds; round++) {
    const [listed, triaged] = [await run("list"), await run("triage")];
    assert.ok(triaged.stdout.startsWith(`Findings in ${whole(SESSIONS / FAULTY_EVERY)} of`), triaged.stdout);
    samples.push([listed.cpuMs, triaged.cpuMs]);
  }
  const time = (column) => seconds(median(samples.map((sample) => sample[column])));
  return [title, time(0), time(1), withRange(samples.map(([listed, triaged]) => triaged / listed))];
}
