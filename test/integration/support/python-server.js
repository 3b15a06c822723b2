import path from "node:path";
import { expect } from "chai";
import { ROOT, rewindJson, start, startRewind, tempDir } from "../../support/cli.js";
import { startServer } from "../../support/servers.js";
import { python, pythonAgent } from "./python.js";

const collectors = [];

export function stopCollectors() {
  for (const { child } of collectors.splice(0)) child.kill("SIGKILL");
}

/** `collect` behind a tap. `wire()` gives all the bytes that were sent to it. */
export async function tappedCollector(cwd, env) {
  const collector = startRewind(["--json", "collect", "--port", "0"], { cwd, env });
  collectors.push(collector);
  const { url } = JSON.parse((await collector.printed("}")).stdout);
  const tap = await startServer(async ({ url: route, body, headers }, response) => {
    const request = { method: "POST", body, headers: { "content-type": headers["content-type"] } };
    const answer = await fetch(new URL(route, url), request);
    response.writeHead(answer.status).end(Buffer.from(await answer.arrayBuffer()));
  });
  return { url: tap.url, wire: () => Buffer.concat(tap.requests.map(({ body }) => body)).toString() };
}

const TRACING = `
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
`;

/** Runs `server` with no Node beside it, and with `handle` from `agent`. Each span is uploaded as it ends. */
export async function served(agent, server, upstream, env = {}) {
  const files = {
    "tracing.py": TRACING,
    "agent.py": agent,
    "server.py": `import asyncio, tracing\nfrom rewind_otel import session\nfrom agent import *\n${server}`,
  };
  const project = pythonAgent(files, { env: upstream.keyless });
  const { cwd } = project;
  const own = { HOME: tempDir(), ...env };
  const { url, wire } = await tappedCollector(cwd, { HOME: own.HOME });
  const serving = { PATH: "/usr/bin:/bin", PYTHONPATH: path.join(ROOT, "python"), OTEL_EXPORTER_OTLP_ENDPOINT: url };
  const live = await start(python(), ["server.py"], { cwd, env: { ...upstream.env, ...serving, ...own } }).done;
  expect(live.code, live.stderr).to.equal(0);
  const handler = (args, more) =>
    project.rewind([...args, "--handler", "agent.py#handle"], { env: { HOME: own.HOME, ...more } });
  return {
    ...project,
    live,
    wire,
    handler,
    json: (...args) => rewindJson(args, { cwd }),
    /** Replays with no key, and expects this output with no request. */
    async replays(id = "s", stdout = live.stdout, more = {}) {
      const requests = upstream.requests.length;
      const replayed = await handler(["replay", id], more);
      expect(replayed.code, replayed.stderr).to.equal(0);
      expect(replayed.stdout).to.equal(stdout);
      expect(upstream.requests).to.have.length(requests);
      return replayed;
    },
  };
}
