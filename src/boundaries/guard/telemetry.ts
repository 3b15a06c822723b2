/** Tells the agent's own telemetry uploads from its other requests. */
import { outsideRuns, type Port, type SendLive, type WireRequest, type WireResponse } from "../../engine/port.js";
import { headerValue } from "../../session/exact-step.js";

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

/** Makes a request a step, unless it is telemetry: how often that is sent, and with what ids, differs on every run. */
export async function sendRequest(request: WireRequest, port: Port, sendLive: SendLive): Promise<WireResponse> {
  const success = telemetryAnswer(request);
  if (!success) return port.exchange(request, sendLive);
  return port.unrecorded("telemetry") === "swallow" ? success : outsideRuns(() => sendLive());
}

/** For a telemetry upload, the success that its exporter expects. Nothing for any other request. */
export function telemetryAnswer({ method, url, headers, body = "" }: WireRequest): WireResponse | undefined {
  const header = (name: string) => headerValue(headers, name) ?? "";
  const opening = () => Buffer.from(body.slice(0, 64)).toString();
  const upload = { method, url: new URL(url), header, opening };
  // A path alone is never enough where an ordinary API could have it too, as with `/v1/logs` or `/runs`.
  const isLangfuse = LANGFUSE_CALL.test(`${method} ${upload.url.pathname}`);
  const wantsEmptyObject = isOtlp(upload) || isLangSmith(upload) || isAgentsTrace(upload);
  if (!wantsEmptyObject && !isLangfuse) return undefined;

  const [status, json] = wantsEmptyObject ? [200, "{}"] : [207, '{"successes":[],"errors":[]}'];
  const [type, text] = header("content-type").startsWith(PROTOBUF) ? [PROTOBUF, ""] : ["application/json", json];
  const chunks = text ? [Buffer.from(text)] : [];
  const fields = { "content-type": type, "content-length": String(text.length) };
  const head = { status, statusText: "OK", headers: Object.entries(fields) };
  return { head, body: { read: async () => chunks.shift(), cancel() {} } };
}

function isOtlp({ method, url, header, opening }: Upload): boolean {
  if (method !== "POST") return false;
  if (header("user-agent").includes("OTel-OTLP-Exporter")) return true;
  if (OTLP_PATH.test(url.pathname) && (header("content-type").startsWith(PROTOBUF) || OTLP_JSON.test(opening())))
    return true;
  return otlpEndpoints().some((endpoint) => URL.parse(endpoint)?.href === url.href);
}

/** Read at each call, because dotenv and its like set variables after the run has begun. */
function otlpEndpoints(): string[] {
  const base = process.env.OTEL_EXPORTER_OTLP_ENDPOINT?.replace(/\/$/, "");
  const ownEndpoint = (signal: string) => process.env[`OTEL_EXPORTER_OTLP_${signal.toUpperCase()}_ENDPOINT`];
  return ["traces", "metrics", "logs"].flatMap((signal) => ownEndpoint(signal) || (base ? `${base}/v1/${signal}` : []));
}

function isLangSmith({ method, url, header }: Upload): boolean {
  const fromItsClient = header("user-agent").includes("langsmith-js") || LANGSMITH_HOST.test(url.hostname);
  return fromItsClient && LANGSMITH_CALL.test(`${method} ${url.pathname}`) && !LANGSMITH_RESOURCE.test(url.pathname);
}

function isAgentsTrace({ method, url, header }: Upload): boolean {
  if (method !== "POST") return false;
  return header("openai-beta").startsWith("traces=") || url.href === "https://api.openai.com/v1/traces/ingest";
}
