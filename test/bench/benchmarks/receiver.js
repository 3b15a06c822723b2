/** Spans a second into `collect`, beside servers that only decode them, and its memory over a million spans. */
import { once } from "node:events";
import http from "node:http";
import { pathToFileURL } from "node:url";
import { CLI, start, tempDir } from "../../support/cli.js";
import { mebibytes, median, printTable, whole } from "../figures.js";
import { program, remove } from "../processes.js";
import { BATCH_SPANS, batchMaker } from "../span-batches.js";

const SENDERS = 4;
const WARM_UP_SPANS = 10_000;
const ROUND_SPANS = 50_000;
const MEMORY_MARKS = [100_000, 250_000, 500_000, 1_000_000];
const DROPPING = program("dropping-receiver.js");

export async function receiver(rounds) {
  const store = tempDir();
  const collect = await startServer([CLI, "--json", "--store", store, "collect", "--port", "0"]);
  const servers = {
    "decodes the protobuf, and drops it": await startServer([DROPPING, "protobuf"]),
    "also checks it and makes spans, and drops them": await startServer([DROPPING, "spans"]),
    "also makes hashed JSON lines, and drops them": await startServer([DROPPING, "lines"]),
    "`collect`": collect,
  };
  try {
    await compareRates(servers, rounds);
    await collect.send(MEMORY_MARKS.at(-1) - collect.sent());
    const peaks = collect.peaks.map(mebibytes);
    printTable(["spans received", ...MEMORY_MARKS.map(whole)], [["peak memory of `collect`", ...peaks]]);
  } finally {
    await Promise.all(Object.values(servers).map((server) => server.stop()));
    remove(store);
  }
}

async function compareRates(servers, rounds) {
  for (const server of Object.values(servers)) await server.send(WARM_UP_SPANS);
  const samples = [];
  for (let round = 0; round < rounds; round++) {
    const sample = [];
    for (const server of Object.values(servers)) sample.push(await server.send(ROUND_SPANS));
    samples.push(sample);
  }
  const rows = Object.keys(servers).map((title, index) => [
    title,
    whole(median(samples.map((sample) => sample[index].perSecond))),
    median(samples.map((sample) => sample[index].perSecond / sample[0].perSecond)).toFixed(2),
    `${median(samples.map((sample) => sample[index].cpuMicros)).toFixed(0)} µs`,
    median(samples.map((sample) => sample[0].cpuMicros / sample[index].cpuMicros)).toFixed(2),
  ]);
  printTable(["the server", "spans a second", "share of the first", "CPU for a span", "share by CPU"], rows);
}

async function startServer(args) {
  const preload = pathToFileURL(program("answer-usage.js")).href;
  const { child, printed, done } = start(process.execPath, ["--import", preload, ...args], { input: null });
  const { port } = JSON.parse((await printed("}\n")).stdout);
  const nextBatch = batchMaker();
  const peaks = [];
  let sent = 0;
  let asked = 0;

  const usage = async () => {
    const label = `#${++asked}\n`;
    child.stdin.write(label);
    const { stdout } = await printed(label);
    return JSON.parse(stdout.trim().split("\n").at(-1).split(" ")[0]);
  };
  const sendUpTo = async (total) => {
    while (sent < total) {
      sent += BATCH_SPANS;
      const mark = MEMORY_MARKS.findIndex((spans) => spans <= sent && spans > sent - BATCH_SPANS);
      await post(port, nextBatch());
      if (mark >= 0) peaks[mark] = (await usage()).peakMiB;
    }
  };
  const send = async (spans) => {
    const before = { ...(await usage()), sent, millis: performance.now() };
    await Promise.all(Array.from({ length: SENDERS }, () => sendUpTo(before.sent + spans)));
    const count = sent - before.sent;
    const perSecond = (1000 * count) / (performance.now() - before.millis);
    return { perSecond, cpuMicros: (1000 * ((await usage()).cpuMs - before.cpuMs)) / count };
  };
  const stop = () => {
    child.stdin.end();
    return done;
  };
  return { send, peaks, sent: () => sent, stop };
}

async function post(port, body) {
  const headers = { "content-type": "application/x-protobuf" };
  const request = http.request({ host: "127.0.0.1", port, path: "/v1/traces", method: "POST", headers });
  const [response] = await once(request.end(body), "response");
  // Any body would be an error, or a count of rejected spans.
  const answer = Buffer.concat(await response.toArray());
  if (response.statusCode !== 200 || answer.length > 0) throw new Error(`Got ${response.statusCode}: ${answer}`);
}
