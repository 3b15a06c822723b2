import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { INSTALL_TIMEOUT_MS, installedFrom } from "../integration/support/corpus.js";
import { CLI, ROOT, rewindJson, tempDir } from "../support/cli.js";
import { API_KEY, answerModel, echo } from "../support/servers.js";
import { installCollector } from "./collector/install.js";
import { MODEL_URL, startNetwork } from "./support/network.js";

const APP = path.join(ROOT, "test/real/collector");
const GRPC = { OTEL_EXPORTER_OTLP_PROTOCOL: "grpc", OTEL_EXPORTER_OTLP_ENDPOINT: "http://127.0.0.1:4317" };
const HTTP = { OTEL_EXPORTER_OTLP_PROTOCOL: "http/protobuf", OTEL_EXPORTER_OTLP_ENDPOINT: "http://127.0.0.1:4318" };
const POLLS = 600;

describe("an app, a real Collector with otel-config.yaml, collect and replay", () => {
  let binary, packages, network, cwd, collector, receiver;
  const running = [];

  function launch(command, env) {
    const started = network.start(command, { cwd, env: { HOME: cwd, OPENAI_BASE_URL: `${MODEL_URL}/v1`, ...env } });
    running.push(started);
    return started;
  }

  async function startReceiver() {
    receiver = launch([process.execPath, CLI, "collect", "--port", "4319"]);
    await receiver.printed("4319");
  }

  async function stop({ child, done }, signal) {
    child.kill(signal);
    return done;
  }

  async function runApp(script, env) {
    const settings = { OPENAI_API_KEY: API_KEY, OTEL_METRICS_EXPORTER: "none", OTEL_EXPORTER_OTLP_TIMEOUT: "60000" };
    const app = await launch([process.execPath, "--import", "./telemetry.mjs", script], { ...settings, ...env }).done;
    expect(app.code, app.stderr).to.equal(0);
    return app;
  }

  /** Nothing tells the app when the Collector has passed its spans on, so this asks the store. */
  async function untilListed(expected) {
    let listed;
    for (let poll = 0; poll < POLLS && JSON.stringify(listed) !== JSON.stringify(expected); poll++) {
      await sleep(200);
      listed = (await rewindJson(["list"], { cwd })).map(({ fidelity, totals }) => [fidelity, totals.modelCalls]);
    }
    expect(listed, (await collector.printed("")).stderr).to.eql(expected);
  }

  before(async function () {
    this.timeout(3 * INSTALL_TIMEOUT_MS);
    [binary, packages] = await Promise.all([installCollector(), installedFrom(APP)]);
  });

  beforeEach(async () => {
    const outer = tempDir();
    cwd = path.join(outer, "app");
    fs.cpSync(APP, cwd, { recursive: true });
    fs.symlinkSync(packages, path.join(outer, "node_modules"));
    fs.mkdirSync(path.join(cwd, "node_modules"));
    fs.symlinkSync(ROOT, path.join(cwd, "node_modules/rewind-otel"));
    network = await startNetwork();
    const config = path.join(ROOT, "otel-config.yaml");
    collector = launch([binary, "--config", config, "--set", "service.telemetry.metrics.level=none"]);
    await Promise.all([collector.printed("Everything is ready"), startReceiver()]);
  });

  afterEach(async () => {
    await Promise.all(running.splice(0).map((started) => stop(started, "SIGKILL")));
    network?.close();
  });

  for (const [instrumentations, transport, signal, fidelity] of [
    ["rewind", GRPC, "SIGTERM", "exact"],
    ["rewind", HTTP, "SIGKILL", "exact"],
    ["openinference", GRPC, "SIGKILL", "rebuilt"],
    ["opentelemetry", HTTP, "SIGTERM", "rebuilt"],
    ["opentelemetry", GRPC, "SIGKILL", "rebuilt"],
    ["rewind,openinference", HTTP, "SIGTERM", "exact"],
  ]) {
    const protocol = transport.OTEL_EXPORTER_OTLP_PROTOCOL;
    it(`replays a 2 MB prompt from ${instrumentations} by ${protocol}, with ${signal} to the receiver`, async () => {
      // The receiver stores the first call, is down when the second is exported, and is back for the last.
      const beforeAnswer = {
        "Two?": () => untilListed([[fidelity, 1]]).then(() => stop(receiver, signal)),
        "Three?": () => collector.printed("Will retry").then(startReceiver),
      };
      const sizes = [];
      const provider = http.createServer(async (request, response) => {
        request.body = Buffer.concat(await request.toArray());
        sizes.push(request.body.length);
        await beforeAnswer[JSON.parse(request.body).messages.at(-1).content]?.();
        await answerModel(request, response, echo);
      });
      await network.listen(provider);
      const soon = { OTEL_BSP_SCHEDULE_DELAY: "100", OTEL_BLRP_SCHEDULE_DELAY: "100" };
      const live = await runApp("agent.cjs", { INSTRUMENTATIONS: instrumentations, ...transport, ...soon }).finally(
        () => provider.close(),
      );
      expect(sizes.filter((size) => size > 2_000_000)).to.have.length(4);

      await untilListed([[fidelity, 4]]);
      const [{ id }] = await rewindJson(["list"], { cwd });
      const replayed = await launch([process.execPath, CLI, "replay", id, "--", "node", "agent.cjs"]).done;
      expect(replayed, replayed.stderr).to.include({ code: 0, stdout: live.stdout });
      expect(live.stdout).to.include("You said Four?");
    });
  }

  for (const transport of [GRPC, HTTP]) {
    it(`stores all of an 80 MB export by ${transport.OTEL_EXPORTER_OTLP_PROTOCOL}, though the receiver is killed as it writes`, async () => {
      const inbox = path.join(cwd, ".rewind/received");
      const written = new Promise((resolve) => {
        const watcher = fs.watch(inbox, (event) => event === "change" && resolve(watcher.close()));
      });
      const restarted = written.then(() => stop(receiver, "SIGKILL")).then(startReceiver);
      await Promise.all([runApp("burst.mjs", transport), restarted]);
      await untilListed([["rebuilt", 160]]);
    });
  }
});
