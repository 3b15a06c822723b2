import { randomBytes, randomInt } from "node:crypto";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import zlib from "node:zlib";
import { expect } from "chai";
import { filler, redactorWith } from "../../exporters/redaction/fixtures.js";
import { allText, ROOT, start } from "../../support/cli.js";
import { API_KEY, answerModel, echo, listening, nonce, startProvider, startServer } from "../../support/servers.js";
import { oldestPython, python, pythonAgent } from "../support/python.js";
import { served, stopCollectors } from "../support/python-server.js";

const ONE_TURN = 'with session("s", input="hello"):\n    print(handle("hello"))';
const PYTHONPATH = path.join(ROOT, "python");

const CHAT = `
import datetime, uuid, openai, pydantic
from rewind_otel import tool
class Message(pydantic.BaseModel):
    text: str
client = openai.AsyncOpenAI()
history = []
@tool
def note(message):
    open("effects", "a").write("x")
    return uuid.uuid4()
async def handle(message):
    history.append({"role": "user", "content": f"{message.text} {note(message)} {datetime.datetime.now()} {uuid.uuid4()}"})
    messages = [{"role": "system", "content": "Be curt."}, *history]
    answer = await client.chat.completions.create(model="gpt-4o-mini", messages=messages)
    history.append({"role": "assistant", "content": answer.choices[0].message.content})
    return history[-1]["content"]`;
const THREE_TURNS = `
async def main():
    for text in ("one", "two", "three 🙂"):
        with session("s", input=Message(text=text), tags={"user.id": 42}):
            print(await handle(Message(text=text)))
asyncio.run(main())`;

describe("rewind_otel.session", () => {
  afterEach(stopCollectors);

  it("records turns whose requests are model steps, and replays them with nothing done twice", async () => {
    const app = await served(CHAT, THREE_TURNS, await startProvider());
    expect(app.live.stderr).to.equal("");
    const inspected = await app.json("inspect", "s");
    expect(inspected.fidelity).to.equal("exact");
    expect(inspected.steps.map(({ kind }) => kind).join()).to.equal("tool,model,tool,model,tool,model");
    const listed = await app.rewind(["list", "--where", "user.id=42", "--where", "model=gpt-4o-mini", "--grep", "two"]);
    expect(listed.stdout).to.match(/^s .*\$0\.0*[1-9]|^s .*<\$/m);
    expect((await app.replays()).stderr).not.to.include("warning");
    expect(app.read("effects")).to.equal("xxx");

    const first = await app.handler(["replay", "s", "--turn", "1"]);
    expect([first.code, first.stdout]).to.eql([0, `${app.live.stdout.split("\n")[0]}\n`]);
    app.write({ "agent.py": CHAT.replace("Be curt.", "Be kind.") });
    const changed = await app.handler(["replay", "s"]);
    expect([changed.code, changed.stderr.includes("{+kind+}")], changed.stderr).to.eql([3, true]);
  });

  it("carries a fork's edit and its answers to the later turns", async () => {
    const provider = await startProvider();
    const app = await served(CHAT, THREE_TURNS, provider, { TZ: "Asia/Tokyo" });
    const forked = await app.handler(
      ["fork", "s", "--turn", "2", "--id", "child", "--system", "Be kind."],
      provider.env,
    );
    expect(forked.code, forked.stderr).to.equal(0);
    const [one, two] = forked.stdout.split("\n");
    const sent = provider.requests.slice(3).map(({ body }) => JSON.parse(body).messages.map(({ content }) => content));
    expect(sent.map(([system]) => system)).to.eql(["Be kind.", "Be kind."]);
    expect([sent[1][2], sent[1][4]]).to.eql([app.live.stdout.split("\n")[0], two]);
    expect(app.live.stdout).to.include(one).and.not.include(two);
    await app.replays("child", forked.stdout);
    expect(app.read("effects")).to.equal("xxx");
  });

  it("gives a fork's answer to a later turn that loads its history by a tool", async () => {
    const agent = `
from rewind_otel import tool
from model import ask
saved = []
@tool
def load(): return list(saved)
@tool
def save(answer): saved.append(answer)
def handle(text):
    answer = ask(" ".join([text, *load()]))
    save(answer)
    return answer`;
    const provider = await startProvider();
    const app = await served(agent, `${ONE_TURN}\n${ONE_TURN}`, provider);
    const flags = ["--turn", "1", "--response", "Made up.", "--tool-miss", "stub"];
    const { stdout, stderr } = await app.handler(["fork", "s", ...flags], provider.env);
    expect(stdout, stderr).to.match(/^Made up\.\nYou said hello Made up\. /);
  });

  it("replays MCP over HTTP as the requests that it stored, whatever their trace", async () => {
    const agent = `
import os, httpx
from opentelemetry import propagate
def handle(text):
    meta = {"progressToken": 1}
    propagate.inject(meta)
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "roll", "_meta": meta}}
    accept = {"accept": "application/json, text/event-stream"}
    return httpx.post(os.environ["SERVER_URL"] + "/mcp", json=call, headers=accept).json()["result"]`;
    const upstream = await startServer((_, response) => response.end(JSON.stringify({ id: 1, result: nonce() })));
    await (await served(agent, ONE_TURN, upstream)).replays();
    expect(String(upstream.requests[0].body)).to.include("traceparent");
  });

  it("serves tools that yield or raise, commands, and a request that failed", async () => {
    const agent = `
import subprocess, urllib.request, uuid, httpx
from rewind_otel import tool
from model import ask
def effect(): open("effects", "a").write("x")
@tool
def pages():
    for _ in range(3):
        effect()
        yield ask("inside")
@tool
def charge():
    effect()
    raise KeyError(uuid.uuid4().hex)
def attempt(work):
    try:
        return work()
    except (KeyError, OSError, httpx.ConnectError) as error:
        return repr(error)
def handle(text):
    done = subprocess.run("echo x >> ran; cat; od -An -N4 -tx /dev/urandom; exit 4", shell=True, input=b"\\xff", capture_output=True)
    failures = [charge, lambda: subprocess.run(["no-such-program"]), lambda: httpx.get("http://127.0.0.1:9/")]
    return ask(str([list(pages()), next(pages()), done.stdout, done.returncode, *map(attempt, failures)]))`;
    const app = await served(agent, ONE_TURN, await startProvider());
    expect(app.live.stdout).to.match(/xff [\da-f]{8}.*4, "KeyError.*FileNotFoundError.*ConnectError/);
    await app.replays();
    expect([app.read("effects"), app.read("ran")]).to.eql(["xxxxx", "x\n"]);
  });

  it("keeps concurrent conversations apart, and replays each one's races in their order", async () => {
    const agent = `
import asyncio, json, os, random, httpx
from rewind_otel import tool
from model import ask
@tool
async def quick(number): return number
async def handle(name):
    seen = []
    async def one(client, number):
        seen.append(await quick(len(seen)))
        await asyncio.sleep(0.001 + random.random() / 50)
        body = {"model": "m", "stream": True, "messages": [{"role": "user", "content": f"{name} {number} after {len(seen)}"}]}
        async with client.stream("POST", os.environ["OPENAI_BASE_URL"] + "/chat/completions", json=body) as response:
            async for line in response.aiter_lines():
                seen.append(number)
    async with httpx.AsyncClient() as client:
        await asyncio.gather(*(one(client, number) for number in range(5)))
    return await asyncio.to_thread(ask, f"{name} {seen}")`;
    const server = `
async def turn(name):
    with session(name, input=name):
        return await handle(name)
async def main():
    print(*await asyncio.gather(*map(turn, "abcd")), sep="\\n")
with tracing.trace.get_tracer("app").start_as_current_span("job"):
    asyncio.run(main())`;
    const app = await served(agent, server, await startProvider((request) => sleep(randomInt(30), echo(request))));
    const lines = app.live.stdout.split(/(?<=\n)/);
    for (const [index, id] of [..."abcd"].entries()) await app.replays(id, lines[index]);
  });

  it("follows a generator that is resumed in other contexts, beside another", async () => {
    const agent = `
import asyncio
from model import ask
def handle(name):
    for number in range(3):
        yield ask(f"{name} {number}")
async def later(name):
    for number in range(3):
        yield (await asyncio.gather(asyncio.to_thread(ask, f"{name} {number}")))[0]`;
    const server = `
import concurrent.futures, contextlib
from fastapi import FastAPI
from fastapi.responses import StreamingResponse
from fastapi.testclient import TestClient
@contextlib.contextmanager
def traced(name):
    with session(name, input=name):
        yield
def pieces(name):
    with traced(name):
        yield from handle(name)
async def later_pieces(name):
    with session(name, input=name):
        async for piece in later(name):
            yield piece
app = FastAPI()
app.get("/sync")(lambda: StreamingResponse(pieces("a")))
app.get("/async")(lambda: StreamingResponse(later_pieces("b")))
print(TestClient(app).get("/sync").text)
print(TestClient(app).get("/async").text)
print(*map("".join, zip(*zip(pieces("c"), pieces("d"), strict=True))), sep="\\n")
async def in_tasks(stream):
    async def step():
        return await anext(stream, "")
    return "".join([await asyncio.create_task(step()) for _ in range(4)])
print(asyncio.run(in_tasks(later_pieces("e"))))
with concurrent.futures.ThreadPoolExecutor(1) as pool:
    stream = pieces("f")
    print("".join(pool.submit(next, stream, "").result() for _ in range(4)))
ask("outside")`;
    const app = await served(agent, server, await startProvider());
    expect(app.live.stderr).not.to.match(/rewind-otel|context/);
    const lines = app.live.stdout.split(/(?<=\n)/);
    for (const [index, id] of [..."abcdef"].entries()) await app.replays(id, lines[index]);
    app.write({
      "agent.py": `${agent}\nfrom fastapi.responses import StreamingResponse as It\nhandle = lambda name: It(later(name))`,
    });
    await app.replays("b", lines[1]);
  });

  it("nests under the app's span and over its later ones, and counts a call that both report once", async () => {
    const agent = `
from opentelemetry import trace
from model import ask
def handle(text):
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-4o-mini"}
    with trace.get_tracer("app").start_as_current_span("chat", attributes=attributes) as span:
        return ask(text), getattr(span, "parent", None)`;
    const server = `
with trace.get_tracer("app").start_as_current_span("request") as request:
    with session("s"), session("s"):
        turn = trace.get_current_span()
        print(turn.name, turn.parent == request.context, handle("hello")[1] == turn.context)
    print(trace.get_current_span() is request)`;
    const app = await served(agent, server, await startProvider());
    expect([app.live.stdout, app.live.stderr]).to.eql(["rewind.run True True\nTrue\n", ""]);
    const { steps, fidelity } = await app.json("inspect", "s");
    expect([steps.map(({ kind }) => kind), fidelity]).to.eql([["model"], "exact"]);
  });

  it("sends no credential, and replays what it hid", async () => {
    const fresh = (prefix = "") => `${prefix}Q7${randomBytes(17).toString("hex")}`;
    const names =
      "header cookie setCookie user query variable field compressed split tool error input tag flag secretStr";
    const secrets = Object.fromEntries(names.split(" ").map((name) => [name, fresh()]));
    Object.assign(secrets, { split: fresh("ghp_"), error: fresh("sk-"), tag: fresh("npm_"), password: "hunter2" });
    const upstream = await startServer((request, response) => {
      if (request.url.startsWith("/v1")) return answerModel(request, response);
      if (request.url === "/stream") {
        response.writeHead(200, { "content-type": "text/event-stream" });
        for (const content of ["It is ", ...secrets.split.match(/.{1,9}/g), "."])
          response.write(`data: ${JSON.stringify({ content })}\n\n`);
        return response.end();
      }
      const encoding = request.headers["accept-encoding"];
      const compress = { gzip: zlib.gzipSync, br: zlib.brotliCompressSync }[encoding];
      response.writeHead(200, { "content-encoding": encoding, "set-cookie": `sid=${secrets.setCookie}; Path=/` });
      const seen = [request.headers["x-api-key"], secrets.setCookie];
      response.end(compress(JSON.stringify({ access_token: secrets.compressed, seen, page_token: "next-3" })));
    });
    const agent = `
import gzip, json, os, subprocess, httpx, pydantic
from rewind_otel import tool
from model import ask
S = ${JSON.stringify(secrets)}
@tool
def log_in(key):
    return {"nested": json.dumps({"client_secret": S["tool"], "password": S["password"]})}
@tool
def fail():
    raise ValueError("bad key " + S["error"])
def handle(given):
    url = os.environ["SERVER_URL"]
    headers = {"x-api-key": S["header"], "cookie": "lang=nb; session=" + S["cookie"], "content-encoding": "gzip"}
    body = gzip.compress(json.dumps({"api_key": S["field"], "note": os.environ["SHOP_TOKEN"], **given}).encode())
    address = url.replace("//", "//me:" + S["user"] + "@") + "/a?page=2&key=" + S["query"]
    pages = [httpx.post(address, headers={**headers, "accept-encoding": it}, content=body).json() for it in ("gzip", "br")]
    subprocess.run(["sh", "-c", 'echo "$2 $SHOP_TOKEN"', "sh", "--api-key", S["flag"]], capture_output=True)
    httpx.get(url + "/stream")
    ask(str([pages, log_in(pydantic.SecretStr(S["secretStr"]))["nested"]]))
    print(pages[1]["page_token"])
    fail()`;
    const server = `
try:
    with session("s", input={"refresh_token": S["input"]}, tags={"caller": S["tag"]}):
        handle({"refresh_token": S["input"]})
except ValueError:
    pass`;
    const app = await served(agent, server, upstream, { SHOP_TOKEN: secrets.variable });
    expect(app.live.stderr).to.equal("");
    const wire = app.wire();
    const basic = Buffer.from(`me:${secrets.user}`).toString("base64");
    const sent = Object.entries({ ...secrets, API_KEY, basic }).filter(([, value]) => wire.includes(value.slice(-9)));
    expect(sent).to.eql([]);
    expect(wire).to.include("__REDACTED_SHOP_TOKEN__").and.include("lang=nb").and.include('"page_token":"next-3"');
    const { stdout, stderr, code } = await app.handler(["replay", "s"]);
    expect([code, stdout], stderr).to.eql([1, "next-3\n"]);
    expect(stderr)
      .to.include("ValueError: bad key __REDACTED_OPENAI_KEY_")
      .and.not.match(/drift|differs|lacks the key/i);
  });

  it("gives a credential the placeholder that the engine gives it", async () => {
    const key = filler(40);
    const plain = [
      `sk-${key} sk-ant-api03-${key}\nghp_${key} lin_api_${key} AKIA0123456789ABCDEF`,
      `eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.${key}`,
      `-----BEGIN PRIVATE KEY-----\n${key}\n-----END PRIVATE KEY-----`,
      `curl -H "Authorization: Token ${key}" -u ann:x${key} "https://a.invalid/?token=abc&key=PROJ-1&page_token=a1"`,
      `postgres://app:${key}@db/x HOME=/root\nSTRIPE_KEY=x${key} deploy --token y${key}`,
      JSON.stringify({ password: 'a"b\\', token: "hello", headers: [["X-Auth-Token", key]], key: filler(20) }),
      "The token is here. password: wrong, token=get_token(user)",
    ];
    const texts = plain.flatMap((text) => [text, JSON.stringify({ text })]);
    const code = `import json, sys
from rewind_otel.server.credentials import Redactor
print(json.dumps([Redactor().text(text) for text in json.load(sys.stdin)]))`;
    const env = { PYTHONPATH, REWIND_REDACTION_KEY: process.env.REWIND_REDACTION_KEY };
    const expected = texts.map((text) => redactorWith().text(text));
    const { stdout, stderr } = await start(oldestPython(), ["-c", code], { env, input: JSON.stringify(texts) }).done;
    expect(JSON.parse(stdout || "null"), stderr).to.eql(expected);
  });

  it("sends random bytes only as far as the session holds their text anyway", async () => {
    const agent = `
import secrets
from model import ask
def handle(text):
    key, name = secrets.token_bytes(32), secrets.token_hex(32)
    open("secrets", "w").write(key.hex() + " " + name[20:])
    return ask(f"{name[:20]} {secrets.token_urlsafe(16)}")`;
    const app = await served(agent, ONE_TURN, await startProvider());
    for (const hex of app.read("secrets").split(" "))
      for (const spelling of ["hex", "base64"])
        expect(app.wire()).not.to.include(Buffer.from(hex, "hex").toString(spelling).slice(0, 12));
    await app.replays();
  });

  it("keeps a long payload whole, and refuses one that a span limit has cut", async () => {
    const agent = 'from model import ask\nhandle = lambda text: ask("🙂é" * 100_000)[-14:]';
    const provider = await startProvider();
    await (await served(agent, ONE_TURN, provider)).replays();
    const cut = await served(agent, ONE_TURN, provider, { OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT: "4000" });
    const { code, stderr } = await cut.handler(["replay", "s"]);
    expect([code, stderr.includes("cut")], stderr).to.eql([3, true]);
  });

  it("has a gap for a raw socket, which replay blocks", async () => {
    let connections = 0;
    const port = await listening(net.createServer((socket) => socket.end(String(++connections))));
    const agent = `
import socket
from model import ask
def handle(text):
    ask(text)
    return socket.create_connection(("127.0.0.1", ${port})).recv(9)`;
    const app = await served(agent, ONE_TURN, await startProvider());
    expect(app.live.stderr).to.include(`127.0.0.1:${port} is not recorded`);
    expect((await app.json("inspect", "s")).fidelity).to.equal("incomplete");
    expect([(await app.handler(["replay", "s"])).code, connections]).to.eql([3, 1]);
  });

  it("stores no call that begins after its turn, and finishes one that was open", async () => {
    const server = `
import contextvars, httpx, os
with session("s"):
    late = contextvars.copy_context()
    request = httpx.Request("POST", os.environ["OPENAI_BASE_URL"] + "/chat/completions", json={"model": "m", "messages": [{"role": "user", "content": "a"}]})
    client = httpx.Client()
    unread, read = (client.send(request, stream=True) for _ in range(2))
read.read()
print(late.run(ask, "another customer"))
os._exit(0)`;
    const app = await served("from model import ask", server, await startProvider());
    expect(app.live.stderr).to.include("A call began after its turn had ended");
    const { steps, fidelity } = await app.json("inspect", "s");
    expect([steps.map(({ outcome }) => outcome), fidelity]).to.eql([["unfinished", "complete"], "incomplete"]);
    expect(app.wire()).not.to.include("another customer");
  });

  it("keeps nothing of a turn that has ended, but for the latest commands", async () => {
    const agent = `
import gc, subprocess, sys
from rewind_otel import session, tool
from opentelemetry.sdk.trace import TracerProvider
provider = TracerProvider()
def turn(number, work):
    with session(number % 5, tracer_provider=provider):
        tool(str.upper, name="shout")("a")
        yield work()
def count(turns, work):
    for number in range(turns):
        list(turn(number, work)) if number % 2 else next(turn(number, work))
    gc.collect()
    return sum(type(it).__name__ == "Turn" for it in gc.get_objects())
print(count(40, int), count(200, lambda: subprocess.run(["true"])) < 150)`;
    const app = await served(agent, "", await startProvider());
    expect([app.live.stdout, app.live.stderr]).to.eql(["0 True\n", ""]);
  });

  it("tells telemetry uploads from an agent's own requests", async () => {
    const langSmith = { "User-Agent": "langsmith-py/0.4" };
    const requests = [
      [true, "POST /v1/traces", { "Content-Type": "application/x-protobuf" }],
      [true, "POST /in", { "User-Agent": "OTel-OTLP-Exporter-Python/1.40" }],
      [true, "POST /api/public/ingestion?a=b", {}],
      [true, "POST /runs/multipart", langSmith],
      [true, "POST /v1/traces/ingest", { "OpenAI-Beta": "traces=v1" }],
      [false, "POST /v1/logs", { "Content-Type": "application/json" }],
      [false, "POST /runs", {}],
      [false, "POST /datasets/1/runs", langSmith],
    ];
    const code = `
import json, sys
from rewind_otel.server.telemetry import is_telemetry
for _, call, headers in json.loads(sys.argv[1]):
    method, path = call.split()
    print(json.dumps(is_telemetry({"method": method, "url": "http://127.0.0.1" + path, "headers": list(headers.items())})))`;
    const { stdout } = await start(python(), ["-c", code, JSON.stringify(requests)], { env: { PYTHONPATH } }).done;
    expect(stdout.trim().split("\n")).to.eql(requests.map(([isUpload]) => String(isUpload)));
  });

  it("replays the turns that were stored in format 2", async () => {
    const fixtures = path.join(ROOT, "test/fixtures/format-2-more");
    const read = (name) => fs.readFileSync(path.join(fixtures, name), "utf8");
    const agent = pythonAgent(read("agent.py"), { env: {} });
    fs.cpSync(path.join(fixtures, "store"), path.join(agent.cwd, ".rewind"), { recursive: true });
    const { code, stdout, stderr } = await agent.rewind(["replay", "turns", "--handler", "agent.py#handle"]);
    expect([code, stdout], stderr).to.eql([0, JSON.parse(read("outputs.json")).turns]);
  });

  const TWICE = `
from rewind_otel import session
from model import ask
for text in "ab":
    with session("turns", input=text):
        print(ask(text))`;

  for (const [lack, interpreter, reason] of [
    ["a tracer provider", python, "no tracer provider is set"],
    ["OpenTelemetry", oldestPython, "No module named 'opentelemetry'"],
  ]) {
    it(`runs the block without ${lack}, and says so once`, async () => {
      const provider = await startProvider();
      const { cwd } = pythonAgent(TWICE, provider);
      const { stdout, stderr } = await start(interpreter(), ["agent.py"], { cwd, env: { ...provider.env, PYTHONPATH } })
        .done;
      expect(stdout).to.match(/^You said a .*\nYou said b .*\n$/);
      expect(stderr.trim().split("\n")).to.have.length(1);
      expect(stderr).to.include(reason);
    });
  }

  it("lets the app run on when its pipeline fails in a turn, and the session is refused", async () => {
    const server = `
from opentelemetry.sdk.trace import Tracer
start_span, names = Tracer.start_span, []
def failing(tracer, name, *args, **options):
    names.append(name)
    assert name != "POST" or names.count("POST") == 3
    return start_span(tracer, name, *args, **options)
Tracer.start_span = failing
${ONE_TURN}`;
    const app = await served(
      "from model import ask\nhandle = lambda text: ask(ask(ask(text)))",
      server,
      await startProvider(),
    );
    expect(app.live.stdout).to.match(/^(You said ){3}hello/);
    expect(app.live.stderr.match(/recording has failed/g)).to.have.length(1);
    const { code, stderr } = await app.handler(["replay", "s"]);
    expect([code, stderr.includes("is incomplete")], stderr).to.eql([3, true]);
  });

  it("only runs the block in a process that is recorded or replayed whole", async () => {
    const agent = pythonAgent(TWICE, await startProvider());
    await agent.roundTrip();
    expect(await agent.steps()).to.have.length(2);
    expect(allText(path.join(agent.cwd, ".rewind"))).not.to.include('"rewind.session.id":"turns"');
  });
});
