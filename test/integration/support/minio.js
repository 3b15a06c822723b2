import { randomBytes } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { S3 } from "@aws-sdk/client-s3";
import { start, tempDir } from "../../support/cli.js";

const KEYS = { accessKeyId: "rewind-test", secretAccessKey: "rewind-test-secret" };
const BUCKET = "sessions";

/**
 * Runs a real MinIO for the enclosing `describe`, behind a loopback proxy. `s3.env` leads a process to it, and this one
 * is led there too. A test may set `s3.fault(request)`, which can give:
 * - `"down"`: the connection is dropped;
 * - a status: the request is refused with it;
 * - `{ xml }`: that is the answer;
 * - `"lose answer"`: MinIO carries the request out, and the connection is dropped;
 * - `"cut body"`: the connection is dropped half way through the answer.
 */
export function useMinio() {
  const s3 = { bucket: BUCKET, requests: [], newStore };
  let minio;
  let proxy;
  let savedEnv;
  before(async () => {
    minio = await runMinio();
    s3.client = minio.client;
    proxy = http.createServer((request, response) => forward(request, response, minio.port, s3));
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    s3.env = settingsFor(`http://127.0.0.1:${proxy.address().port}`);
    savedEnv = { ...process.env };
    for (const name of Object.keys(process.env)) if (name.startsWith("AWS_")) delete process.env[name];
    Object.assign(process.env, s3.env);
  });
  afterEach(() => {
    s3.fault = undefined;
    s3.requests = [];
  });
  after(async () => {
    for (const name of Object.keys(s3.env ?? {})) delete process.env[name];
    Object.assign(process.env, savedEnv);
    proxy?.close().closeAllConnections();
    await minio?.stop();
  });
  /** The keys of up to a thousand objects in a store, from its prefix on. */
  s3.keysOf = async (store) => {
    const Prefix = `${store.slice(`s3://${BUCKET}/`.length)}/`;
    const { Contents = [] } = await s3.client.listObjectsV2({ Bucket: BUCKET, Prefix });
    return Contents.map(({ Key }) => Key.slice(Prefix.length));
  };
  /** Every byte of a store, keys included. */
  s3.textOf = async (store) => {
    const prefix = store.slice(`s3://${BUCKET}/`.length);
    const read = async (key) =>
      key + (await (await s3.client.getObject({ Bucket: BUCKET, Key: `${prefix}/${key}` })).Body.transformToString());
    return (await Promise.all((await s3.keysOf(store)).map(read))).join("\n");
  };
  return s3;
}

function newStore() {
  return `s3://${BUCKET}/team/${randomBytes(4).toString("hex")}`;
}

/** A MinIO with one empty bucket. `env` leads a process straight to it. */
export async function runMinio() {
  const port = await freePort();
  const minio = startMinio(port);
  await untilReady(port, minio);
  const endpoint = `http://127.0.0.1:${port}`;
  const client = new S3({ endpoint, region: "us-east-1", forcePathStyle: true, credentials: KEYS });
  await client.createBucket({ Bucket: BUCKET });
  const stop = () => minio.child.kill("SIGKILL") && minio.done;
  return { port, client, env: settingsFor(endpoint), newStore, stop };
}

function settingsFor(endpoint) {
  const nowhere = `${tempDir()}/none`;
  return {
    AWS_ENDPOINT_URL_S3: endpoint,
    AWS_ACCESS_KEY_ID: KEYS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: KEYS.secretAccessKey,
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
    AWS_CONFIG_FILE: nowhere,
    AWS_SHARED_CREDENTIALS_FILE: nowhere,
    REWIND_SPOOL: tempDir(),
    XDG_CACHE_HOME: tempDir(),
  };
}

function startMinio(port) {
  const program = process.env.TEST_MINIO;
  if (!program) throw new Error("Set TEST_MINIO to the path of a MinIO server, or run .ci/run.");
  const env = {
    HOME: tempDir(),
    MINIO_ROOT_USER: KEYS.accessKeyId,
    MINIO_ROOT_PASSWORD: KEYS.secretAccessKey,
    MINIO_UPDATE: "off",
    MINIO_CALLHOME_ENABLE: "off",
    MINIO_BROWSER: "off",
  };
  return start(program, ["server", tempDir(), "--quiet", "--address", `127.0.0.1:${port}`], { env });
}

export async function freePort() {
  const server = http.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

async function untilReady(port, minio) {
  while (minio.child.exitCode === null) {
    const answer = await fetch(`http://127.0.0.1:${port}/minio/health/cluster`).catch(() => undefined);
    if (answer?.ok) return;
    await sleep(100);
  }
  throw new Error(`MinIO did not start: ${(await minio.done).stderr}`);
}

async function forward(request, response, port, s3) {
  const { method, url, headers } = request;
  const body = Buffer.concat(await request.toArray().catch(() => []));
  s3.requests.push(`${method} ${url}`);
  const fault = await s3.fault?.(request);
  if (fault === "down") return void response.destroy();
  if (fault?.xml) return void response.end(fault.xml);
  if (typeof fault === "number") {
    const code = { 403: "AccessDenied", 409: "ConditionalRequestConflict", 501: "NotImplemented", 503: "SlowDown" }[
      fault
    ];
    return void response.writeHead(fault).end(`<Error><Code>${code}</Code><Message>${code}</Message></Error>`);
  }
  const onward = http.request({ host: "127.0.0.1", port, method, path: url, headers, agent: false }, async (answer) => {
    const bytes = Buffer.concat(await answer.toArray().catch(() => []));
    if (fault === "lose answer") return void response.destroy();
    const { connection: _, ...passed } = answer.headers;
    response.writeHead(answer.statusCode, passed);
    if (fault === "cut body") response.write(bytes.subarray(0, bytes.length / 2), () => response.socket.end());
    else response.end(bytes);
  });
  onward.on("error", () => response.destroy()).end(body);
}
