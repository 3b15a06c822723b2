/** What recording costs a server: examples/express-server, with 50 conversations at once. It needs Node 22. */
import fs from "node:fs";
import path from "node:path";
import { startExample } from "../../integration/support/express-example.js";
import { median, printTable, withRange } from "../figures.js";

const CONVERSATIONS = 50;
const TURNS = ["Where is order A-17?", "It arrived broken.", "I want a refund.", "Where is it now?"];
const SERVERS = { "without us": "bare.mjs", recorded: "server.mjs", "with `entropy: false`": "no-entropy.mjs" };
const [WARM_UPS, MEASURED] = [4, 6];
/** Prints the server's CPU time whenever it is asked. */
const METER = `process.stdin.on("data", () => console.log("cpu", process.cpuUsage().user + process.cpuUsage().system));`;

export async function server(rounds) {
  const example = await startExample();
  const { cwd } = example;
  const read = (name) => fs.readFileSync(path.join(cwd, name), "utf8");
  const write = (name, text) => fs.writeFileSync(path.join(cwd, name), text);
  const without = (text) => text.replace(/^import .* from "rewind-otel";$/m, "");
  write("meter.mjs", METER);
  write(
    "bare-telemetry.mjs",
    without(read("telemetry.mjs"))
      .replace("new RewindSpanProcessor()", "new tracing.NoopSpanProcessor()")
      .replace("{ NodeSDK }", "{ NodeSDK, tracing }"),
  );
  write(
    "bare.mjs",
    without(read("server.mjs"))
      .replace("./telemetry", "./bare-telemetry")
      .replace(/withSession\(.*\)/, "handle(options.input)"),
  );
  write("no-entropy.mjs", read("server.mjs").replace("tags:", "entropy: false, tags:"));
  try {
    const samples = [];
    for (let round = 0; round < rounds; round++) {
      samples.push({});
      for (const [name, file] of Object.entries(SERVERS)) samples[round][name] = await cpuPerTurn(example, file);
    }
    const row = (name) => [
      name,
      `${median(samples.map((sample) => sample[name])).toFixed(1)} ms`,
      withRange(samples.map((sample) => sample[name] / sample["without us"])),
    ];
    printTable(["", "CPU for a turn", "ratio"], [...Object.keys(SERVERS).map(row), ["target", "", "1.3×"]]);
  } finally {
    example.stop();
  }
}

async function cpuPerTurn({ cwd, startServer }, file) {
  for (const name of fs.readdirSync(cwd).filter((one) => /^(support\.db|\.rewind)/.test(one)))
    fs.rmSync(path.join(cwd, name), { recursive: true });
  const { child, port, done } = await startServer(["--import", "./meter.mjs", file]);
  const cpuMs = () => {
    child.stdin.write("\n");
    return new Promise((resolve) => child.stdout.once("data", (text) => resolve(Number(text.split(" ")[1]) / 1000)));
  };
  const converse = async (conversationId) => {
    for (const text of TURNS) {
      const request = { method: "POST", headers: { "content-type": "application/json" } };
      const body = JSON.stringify({ conversationId, userId: conversationId, text });
      const answer = await (await fetch(`http://127.0.0.1:${port}/chat`, { ...request, body })).text();
      if (!answer.includes("ticket")) throw new Error(`The server answered: ${answer}`);
    }
  };
  let began;
  for (let wave = 0; wave < WARM_UPS + MEASURED; wave++) {
    if (wave === WARM_UPS) began = await cpuMs();
    await Promise.all(Array.from({ length: CONVERSATIONS }, (_, number) => converse(`c${wave}-${number}`)));
  }
  const spent = (await cpuMs()) - began;
  child.kill("SIGINT");
  await done;
  return spent / (MEASURED * CONVERSATIONS * TURNS.length);
}
