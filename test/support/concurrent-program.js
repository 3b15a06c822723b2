import fc from "fast-check";

const { task } = fc.letrec((tie) => {
  const children = fc.array(tie("task"), { minLength: 2, maxLength: 3 });
  const ms = fc.integer({ min: 0, max: 12 });
  // Few paths, so that equal requests are common.
  const path = fc.constantFrom("a", "b", "c");
  const leaf = fc.oneof(
    path.map((name) => `get("${name}")`),
    path.map((name) => `stream("${name}")`),
    path.map((name) => `tool("${name}")`),
    ms.map((delay) => `sleep(${delay})`),
    ms.map((delay) => `nap(${delay}, Math.random())`),
    ms.map((delay) => `ticks(${delay})`),
    fc.tuple(path, ms).map(([name, delay]) => `stream("${name}", AbortSignal.timeout(${delay}))`),
    fc.tuple(path, ms).map(([name, delay]) => `get("${name}", abortAfter(${delay}))`),
  );
  const branch = fc.oneof(
    children.map((tasks) => `Promise.all([${tasks.join(", ")}])`),
    children.map((tasks) => `Promise.race([${tasks.join(", ")}])`),
    children.map((tasks) => `(async () => [${tasks.map((one) => `await ${one}`).join(", ")}])()`),
    fc.tuple(tie("task")).map(([first]) => `${first}.then((result) => get("then/" + JSON.stringify(result).length))`),
  );
  return { task: fc.oneof({ maxDepth: 3, depthSize: "large" }, leaf, { arbitrary: branch, weight: 4 }) };
});

const RUNTIME = `
import { setTimeout as nap } from "node:timers/promises";
import { wrapTool } from "rewind-otel";
const log = (value) => { console.log(JSON.stringify(value)); return value; };
const failed = (error) => log(error.name);
const url = (name) => process.env.SERVER_URL + "/" + name;
const sleep = (ms) => new Promise((resolve) => setTimeout(() => resolve(log("slept " + ms)), ms));
const get = (name, signal) => fetch(url(name), { signal }).then((response) => response.text()).then(log, failed);
const stream = (name, signal) => fetch(url(name), { signal }).then(async ({ body }) => {
  for await (const chunk of body) log(Buffer.from(chunk).toString());
  return Date.now();
}).catch(failed);
const served = wrapTool("tool", async (name) => { await nap(Math.random() * 5); return (await fetch(url(name))).text(); });
const tool = (name) => served(name).then(log);
const abortAfter = (ms) => { const control = new AbortController(); setTimeout(() => control.abort(), ms); return control.signal; };
const ticks = (ms) => new Promise((resolve) => {
  let count = 0;
  const timer = setInterval(() => { if (log(++count) === 3) resolve(clearInterval(timer) ?? count); }, ms);
});
`;

/** Seeded programs that fan out, race, abort, repeat requests and set timers, and print all that they see. */
export function concurrentPrograms(count, seed) {
  return fc.sample(task, { numRuns: count, seed });
}

/** One module that runs the programs in turn. What one leaves running, as a race's losers, overlaps with the next. */
export function programModule(programs, around = (call) => call) {
  return RUNTIME + programs.map((program, index) => `log(["program ${index}", await ${around(program)}]);`).join("\n");
}
