/** Tells the agent's own telemetry uploads from its other requests. */
import { outsideRuns, type Port, readerOfChunks, type WireRequest, type WireResponse } from "../../engine/port.js";
import { headerValue } from "../../session/exact-step.js";
import { isIgnored } from "./run-network.js";

interface Upload {
  method: string;
  url: URL;
  header(name: string): string;
  /** The first bytes of the body. */
  opening(): string;
}

const OTLP_PATH = /\/v1\/(traces|metrics|logs)$/;
const OTLP_JSON = /^\s*\{\s*"resource(Spans|Metrics|Logs)"/;
const PROTOBUF = "application/x-protobuf";
const LANGSMITH_HOST = /(^|\.)smith\.langchain\.com$/;
const LANGSMITH_CALL = /^(POST .*\/runs(\/batch|\/multipart)?|PATCH .*\/runs\/[\da-f-]{36}|GET .*\/info)$/;
/** Other resources have `runs` and `info` below them, and the agent may read what those answer. */
const LANGSMITH_RESOURCE = /\/(annotation-queues|datasets|sessions|orgs|public)\//;
const LANGFUSE_CALL = /^POST .*\/api\/public\/(ingestion|otel\/v1\/traces)$/;
const DATADOG_AGENT =
  /^\/(v0\.\d\/(traces|stats|config|pipeline_stats)|info|(telemetry\/proxy|evp_proxy|profiling|dogstatsd|debugger)\/.*)$/;
const DATADOG_HEADERS = ["datadog-meta-lang", "dd-telemetry-api-version", "dd-evp-origin", "x-datadog-evp-subdomain"];
const INTAKE =
  /^([\w.-]*intake\.[\w.]*(datadoghq|ddog-gov)\.\w+\/|api\.rollbar\.com\/api\/1\/item\/?$|api\.honeybadger\.io\/v1\/(notices|events))/;

/** For a telemetry upload, the success that its exporter expects. Nothing for any other request. */
export function telemetryAnswer(
  { method, url, headers, body = "" }: WireRequest,
  port: Port,
): WireResponse | undefined {
  const header = (name: string) => headerValue(headers, name) ?? "";
  const opening = () => Buffer.from(body.slice(0, 64)).toString();
  const upload = { method, url: new URL(url), header, opening };
  // A path alone is never enough where an ordinary API could have it too, as with `/v1/logs` or `/runs`.
  const isLangfuse = LANGFUSE_CALL.test(`${method} ${upload.url.pathname}`);
  const wantsEmptyObject =
    [isOtlp, isLangSmith, isAgentsTrace, isApmUpload].some((test) => test(upload)) || isIgnored(upload.url, port);
  if (!wantsEmptyObject && !isLangfuse) return undefined;

  const [status, json] = wantsEmptyObject ? [200, "{}"] : [207, '{"successes":[],"errors":[]}'];
  const [type, text] = header("content-type").startsWith(PROTOBUF) ? [PROTOBUF, ""] : ["application/json", json];
  const fields = { "content-type": type, "content-length": String(text.length) };
  const head = { status, statusText: "OK", headers: Object.entries(fields) };
  return { head, body: readerOfChunks(text ? [Buffer.from(text)] : []) };
}

function isOtlp({ method, url, header, opening }: Upload): boolean {
  if (method !== "POST") return false;
  if (header("user-agent").includes("OTel-OTLP-Exporter")) return true;
  if (OTLP_PATH.test(url.pathname) && (header("content-type").startsWith(PROTOBUF) || OTLP_JSON.test(opening())))
    return true;
  // Inside a run, each read of a variable takes a stack trace to learn whose it is.
  return outsideRuns(otlpEndpoints).some((endpoint) => URL.parse(endpoint)?.href === url.href);
}

/** Read at each call, because dotenv and its like set variables after the run has begun. */
function otlpEndpoints(): string[] {
  const base = process.env.OTEL_EXPORTER_OTLP_ENDPOINT?.replace(/\/$/, "");
  const ownEndpoint = (signal: string) => process.env[`OTEL_EXPORTER_OTLP_${signal.toUpperCase()}_ENDPOINT`];
  return ["traces", "metrics", "logs"].flatMap((signal) => ownEndpoint(signal) || (base ? `${base}/v1/${signal}` : []));
}

function isLangSmith({ method, url, header }: Upload): boolean {
  const fromItsClient = /langsmith-(js|py)/.test(header("user-agent")) || LANGSMITH_HOST.test(url.hostname);
  return fromItsClient && LANGSMITH_CALL.test(`${method} ${url.pathname}`) && !LANGSMITH_RESOURCE.test(url.pathname);
}

function isAgentsTrace({ method, url, header }: Upload): boolean {
  if (method !== "POST") return false;
  return header("openai-beta").startsWith("traces=") || url.href === "https://api.openai.com/v1/traces/ingest";
}

/** Error trackers and APM agents, by their uploads. Their other APIs, which an agent may well read, have other paths. */
function isApmUpload({ method, url, header }: Upload): boolean {
  const { hostname, pathname, searchParams } = url;
  const tests = {
    sentry:
      /\/api\/\d+\/(envelope|store)\/?$/.test(pathname) && (searchParams.has("sentry_key") || header("x-sentry-auth")),
    datadogAgent: DATADOG_AGENT.test(pathname) && (DATADOG_HEADERS.some(header) || url.port === "8126"),
    newRelic: pathname === "/agent_listener/invoke_raw_method",
    elastic: header("user-agent").startsWith("apm-agent-nodejs"),
    bugsnag: header("bugsnag-payload-version"),
    intake: method === "POST" && INTAKE.test(hostname + pathname),
  };
  return Object.values(tests).some(Boolean);
}
