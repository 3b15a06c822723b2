/** Reading received conversations: the first `list` beside receiving them, and finding one among many. */
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { otlpJson } from "../../../dist/exporters/otlp/batches.js";
import { openStore } from "../../../dist/exporters/stores/open-store.js";
import { runMinio } from "../../integration/support/minio.js";
import { installConda } from "../../real/support/install.js";
import { CLI, tempDir } from "../../support/cli.js";
import { mebibytes, median, printTable, seconds, times, whole } from "../figures.js";
import { millisOf, remove, usageOf } from "../processes.js";
import { question } from "../programs/conversation.js";
import { BATCH_SPANS } from "../span-batches.js";

const RECEIVED = 10_000;
const STEADY_SPANS_A_SECOND = 1000;
const STORED = [1000, 100_000];
/** How many conversations are under way at once. */
const INTERLEAVED = 500;
const LOOKUPS = ["list --where user.id=u70", "inspect c700", "show latest 0"];

/** It takes minutes, and so has one round. */
export async function firstList() {
  const bodies = [...batches(RECEIVED, 3)].map(otlpJson);
  const cost = ({ millis, cpuMs, peakMiB }) => [seconds(millis), seconds(cpuMs), mebibytes(peakMiB)];
  const rows = [];
  for (const rate of [STEADY_SPANS_A_SECOND, Infinity]) {
    const store = tempDir();
    const list = async () => {
      const usage = await usageOf([CLI, "--store", store, "list"]);
      if (usage.stdout.trim().split("\n").length !== RECEIVED + 1) throw new Error("Conversations are missing.");
      return cost(usage);
    };
    let sending;
    const meanwhile = async ({ printed }) => {
      const { url } = JSON.parse((await printed("}\n")).stdout);
      sending = await millisOf(() => send(url, bodies, rate));
    };
    const collect = [CLI, "--json", "--store", store, "collect", "--port", "0"];
    const received = await usageOf(collect, { meanwhile, env: { BENCH_SERVER: "1" } });
    const how = rate === Infinity ? "as fast as it takes them" : `at ${whole(rate)} spans a second`;
    rows.push([`\`collect\`, sent them ${how}, in ${seconds(sending)}`, ...cost(received)]);
    rows.push(["the first `list` after that", ...(await list())]);
    if (rate === Infinity) {
      fs.rmSync(path.join(store, "received/index.db"));
      rows.push(["`list` with no index", ...(await list())]);
    }
    remove(store);
  }
  printTable([`${whole(RECEIVED)} conversations`, "time", "CPU", "peak memory"], rows);
}

async function send(url, bodies, rate) {
  const began = performance.now();
  for (const [index, body] of bodies.entries()) {
    await sleep(Math.max(0, began + (1000 * index * BATCH_SPANS) / rate - performance.now()));
    const headers = { "content-type": "application/json" };
    const response = await fetch(`${url}/v1/traces`, { method: "POST", headers, body });
    if ((await response.text()) !== "{}") throw new Error(`The receiver answered ${response.status}.`);
  }
}

export async function lookups(rounds) {
  process.env.TEST_MINIO = await installConda("TEST_MINIO", "minio", "minio-server");
  const minio = await runMinio();
  Object.assign(process.env, minio.env);
  const rows = [];
  try {
    for (const [place, newStore] of Object.entries({ "a folder": tempDir, MinIO: minio.newStore })) {
      const stores = STORED.map(() => newStore());
      const run = (index, line) => usageOf([CLI, "--store", stores[index], ...line.split(" ")], { env: minio.env });
      const both = async (line) => [(await run(0, line)).millis, (await run(1, line)).millis];
      const rowOf = (title, samples) => [
        `${title}, on ${place}`,
        ...[0, 1].map((side) => seconds(median(samples.map((sample) => sample[side])))),
        times(median(samples.map(([few, many]) => many / few))),
      ];
      for (const [index, count] of STORED.entries()) {
        const writer = openStore(stores[index]).inbox.writer();
        for (const spans of batches(count, 2)) await writer.commit(spans);
      }
      rows.push(rowOf("building the index", [await both(LOOKUPS[0])]));
      for (const line of LOOKUPS) {
        const samples = [];
        for (let round = 0; round < 2 * rounds; round++) samples.push(await both(line));
        rows.push(rowOf(`\`${line}\``, samples));
      }
    }
  } finally {
    await minio.stop();
  }
  printTable(["", ...STORED.map((count) => `among ${whole(count)}`), "ratio"], rows);
}

/** Each turn is one model call in a trace of its own, which resends the history. A user has ten conversations. */
function* batches(conversations, turns) {
  const batch = [];
  for (let first = 0; first < conversations; first += INTERLEAVED) {
    for (let turn = 0; turn < turns; turn++) {
      for (let number = first; number < first + INTERLEAVED; number++)
        if (batch.push(modelCall(number, turn)) === BATCH_SPANS) yield batch.splice(0);
    }
  }
  if (batch.length > 0) yield batch;
}

function modelCall(number, turn) {
  const message = (_, at) => ({
    role: at % 2 ? "assistant" : "user",
    parts: [{ type: "text", content: question(8 * number + at, 100) }],
  });
  const messages = Array.from({ length: 2 * turn + 2 }, message);
  const id = createHash("sha256").update(`${number} ${turn}`).digest("hex");
  const second = 1767225600 + number + INTERLEAVED * turn;
  return {
    traceId: id.slice(0, 32),
    spanId: id.slice(32, 48),
    name: "chat gpt-4o-mini",
    kind: 3,
    start: `${second}000000000`,
    end: `${second + 1}000000000`,
    resource: { "service.name": "bench" },
    scope: { name: "bench" },
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": "openai",
      "gen_ai.request.model": "gpt-4o-mini",
      "gen_ai.usage.input_tokens": 50 * (turn + 1),
      "gen_ai.usage.output_tokens": 25,
      "gen_ai.conversation.id": `c${number}`,
      "user.id": `u${Math.floor(number / 10)}`,
      "gen_ai.input.messages": JSON.stringify(messages.slice(0, -1)),
      "gen_ai.output.messages": JSON.stringify([{ ...messages.at(-1), finish_reason: "stop" }]),
    },
  };
}
