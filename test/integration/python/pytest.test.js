import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { expect } from "chai";
import { allText, project, rewind, start, writeFiles } from "../../support/cli.js";
import { API_KEY, listening, startProvider } from "../../support/servers.js";
import { pytest, pythonWithPlugin } from "../support/pytest.js";
import { ASK } from "../support/python.js";

const HEAD = `
import asyncio, os, shutil, socket, subprocess, threading, time, uuid
from pathlib import Path
import pytest
from model import ask
`;
const NOTICES = /rewind-otel: .*/g;
const asking = (...questions) => `
@pytest.mark.rewind
def test_refund():
${questions.map((question) => `    assert "${question}" in ask("${question}")`).join("\n")}
`;

/** A project whose `tests/test_a.py` is `source`. `live` runs it with a key, and `offline` with none. */
async function suite(source, files = {}) {
  const provider = await startProvider();
  const cwd = project({ "tests/model.py": ASK, ...files });
  const write = (text) => writeFiles(cwd, { "tests/test_a.py": HEAD + text });
  write(source);
  const store = path.join(cwd, "tests/recordings");
  const running =
    (given) =>
    async (summary, env, ...args) => {
      const { output } = await pytest(cwd, { ...given, ...env }, ...args);
      expect(output).to.include(`= ${summary} in `, output);
      return output;
    };
  const [live, offline] = [running(provider.env), running(provider.keyless)];
  return {
    ...{ cwd, provider, store, write, live, offline },
    recordings: () => (fs.existsSync(store) ? fs.readdirSync(store).sort() : []),
    read: (name) => (fs.existsSync(path.join(cwd, name)) ? fs.readFileSync(path.join(cwd, name), "utf8") : undefined),
    /** Records, and then replays with no key and no request. */
    async roundTrip(summary, ...args) {
      expect((await live(summary, {}, ...args)).match(NOTICES)?.join("\n")).to.equal(undefined);
      const requests = provider.requests.length;
      expect((await offline(summary, { CI: "true" }, ...args)).match(NOTICES)?.join("\n")).to.equal(undefined);
      expect(provider.requests).to.have.length(requests);
    },
  };
}

describe("@pytest.mark.rewind", () => {
  it("records an SDK, a tool, a command, ids and clocks, and replays them alone and from any folder", async () => {
    const tests = await suite(`
import datetime, openai, rewind_otel
@rewind_otel.tool
def refund():
    with open("effects", "a") as file:
        return file.write("x")
@pytest.fixture
def client():
    with openai.OpenAI() as client:
        yield client
@pytest.mark.rewind
@pytest.mark.parametrize("order", ["first", "second"])
def test_refund(client, order):
    text = f"{uuid.uuid4()} {datetime.datetime.now()} {refund()} {subprocess.check_output('echo $$', shell=True)}"
    answer = client.chat.completions.create(model="gpt-4o-mini", messages=[{"role": "user", "content": text}])
    assert text in answer.choices[0].message.content
`);
    await tests.roundTrip("2 passed");
    expect(tests.read("effects")).to.equal("xx");
    expect(allText(tests.store)).not.to.include(API_KEY);
    const { output } = await pytest(path.join(tests.cwd, "tests"), tests.provider.keyless, "-k", "second");
    expect(output).to.include("1 passed, 1 deselected in");
  });

  it("fails with the whole report, also when the test catches the error or leaves a step out", async () => {
    const tests = await suite(asking("refund", "thanks"));
    await tests.live("1 passed");
    tests.write(`
@pytest.mark.rewind
def test_refund():
    with pytest.raises(Exception):
        ask("exchange")
`);
    const report = await tests.live("1 failed");
    expect(report).to.include("refund").and.include("exchange").and.include("with REWIND_MODE=update");
    expect(report).to.include(`rewind-otel show ${tests.store}/`);
    tests.write(asking("refund"));
    expect(await tests.live("1 passed, 1 error"))
      .to.include("step 1")
      .and.include("with REWIND_MODE=update");
    expect(tests.provider.requests).to.have.length(2);
  });

  it("keeps only the recording of a test that passes, and makes none in CI", async () => {
    const tests = await suite(`
pytestmark = pytest.mark.rewind
@pytest.fixture
def untidy():
    yield
    raise ValueError
def test_passes(): ask("a")
def test_fails(): assert not ask("a")
def test_ends_badly(untidy): ask("a")
def test_skips(): pytest.skip(ask("a"))
@pytest.mark.skip
def test_skipped(): ask("a")
@pytest.mark.xfail
def test_known(): assert not ask("a")
@pytest.mark.xfail(strict=True)
def test_mended(): ask("a")
`);
    const refused = await tests.live("1 skipped, 2 xfailed, 4 errors", { CI: "1" });
    expect(refused).to.include("none is made when CI is set").and.include(`commit ${tests.store}`);
    expect(tests.provider.requests).to.eql([]);
    await tests.live("2 failed, 2 passed, 2 skipped, 1 xfailed, 1 error");
    expect(tests.recordings().join()).to.match(/^test-a-test-passes-\w+$/);
  });

  it("gives each test its own recording, and takes options", async () => {
    const tests = await suite(`
pytestmark = pytest.mark.rewind(redact={"patterns": [r"ORDER-\\d+"]})
@pytest.mark.parametrize("text", ["a b", "a/b", "A b"])
class TestOne:
    def test_it(self, text): assert text in ask(text)
    @pytest.mark.rewind("named", store="kept", ignore={"patterns": [r"pid \\d+"]}, allow_hosts=["localhost"])
    def test_named(self, text): ask(f"{text} ORDER-42 pid {os.getpid()}")
import unittest
class TestTwo(unittest.TestCase):
    def test_it(self): ask("two")
`);
    await tests.live("7 passed");
    await tests.offline("7 passed", { CI: "1" });
    expect(tests.provider.requests).to.have.length(7);
    expect(tests.recordings()).to.have.length(4);
    const kept = path.join(tests.cwd, "tests/kept");
    expect(fs.readdirSync(kept).map((name) => name.slice(0, 6))).to.eql(Array(3).fill("named-"));
    expect(allText(kept)).not.to.include("ORDER-42");
    tests.write(`@pytest.mark.rewind(allowHosts=[])\ndef test_it(): pass`);
    expect(await tests.live("1 error"))
      .to.include("has a bad option")
      .and.include("allowHosts");
  });

  for (const workers of ["0", "2"]) {
    it(`updates what has drifted, and prints one summary, with ${workers} workers`, async () => {
      const other = `@pytest.mark.rewind\ndef test_other(): ask("same")`;
      const tests = await suite(asking("hello", "refund") + other);
      await tests.roundTrip("2 passed", "-n", workers);
      tests.write(asking("hello", "exchange") + other);
      await tests.live("1 failed, 1 passed", { REWIND_MODE: "update", CI: "1" }, "-n", workers);
      const output = await tests.live("2 passed", { REWIND_MODE: "update" }, "-n", workers);
      expect(output.match(/Recordings: .*failed/g)).to.eql(["Recordings: 1 updated, 0 new, 1 unchanged, 0 failed"]);
      await tests.offline("2 passed");
      expect(tests.provider.requests).to.have.length(4);
    });
  }

  it("stops an update before a new command", async () => {
    const tests = await suite(asking("refund"));
    await tests.live("1 passed");
    tests.write(`${asking("refund")}    os.system("touch effects")`);
    expect(await tests.live("1 failed", { REWIND_MODE: "update" })).to.include("REWIND_TOOL_MISS=live");
    expect(tests.read("effects")).to.equal(undefined);
  });

  const ASYNC = {
    "pytest-asyncio": `
import pytest_asyncio
pytestmark = [pytest.mark.rewind, pytest.mark.asyncio(loop_scope="module")]
shared = pytest_asyncio.fixture(scope="module", loop_scope="module")`,
    anyio: `
pytestmark = [pytest.mark.rewind, pytest.mark.anyio]
shared = pytest.fixture(scope="module")
@shared
def anyio_backend(): return "asyncio"`,
  };
  for (const [plugin, head] of Object.entries(ASYNC)) {
    it(`reaches the tasks of ${plugin}, on a loop that tests share`, async () => {
      const tests = await suite(`${head}
import httpx
@shared
async def client():
    async with httpx.AsyncClient(base_url=os.environ["OPENAI_BASE_URL"]) as client:
        yield client
@pytest.mark.parametrize("number", [1, 2])
async def test_it(client, number):
    async def post(text):
        body = {"model": "gpt-4o-mini", "messages": [{"role": "user", "content": text}]}
        assert text in (await client.post("/chat/completions", json=body)).text
    await post(f"first {number}")
    await asyncio.gather(post(str(uuid.uuid4())), post("other"), asyncio.to_thread(ask, "thread"))
`);
      await tests.roundTrip("2 passed");
      expect(tests.provider.requests).to.have.length(8);
    });
  }

  it("holds a test's own fixtures and every thread, but no shared fixture and no other test", async () => {
    const tests = await suite(`
import queue, rewind_otel
from opentelemetry.sdk.trace import TracerProvider
jobs, answers = queue.Queue(), queue.Queue()
threading.Thread(target=lambda: [answers.put(ask(it)) for it in iter(jobs.get, None)], daemon=True).start()
@pytest.fixture(scope="module")
def shared():
    yield ask("live set-up")
    ask("live clean-up")
@pytest.fixture(scope="module")
def late(): ask("live and late")
@pytest.fixture
def own():
    yield ask("set-up")
    ask("clean-up")
@pytest.mark.rewind
def test_first(own, shared, request):
    request.getfixturevalue("late")
    jobs.put("worker")
    assert "worker" in answers.get()
def test_unmarked():
    with rewind_otel.session("chat", tracer_provider=TracerProvider()):
        ask("live test")
@pytest.mark.rewind
def test_last(own):
    with rewind_otel.session("chat"):
        ask("in a session")
`);
    await tests.live("3 passed");
    tests.provider.requests.length = 0;
    await tests.live("3 passed");
    const asked = tests.provider.requests.map(({ body }) => JSON.parse(body).messages[0].content);
    expect(asked).to.eql(["live set-up", "live and late", "live test", "live clean-up"]);
  });

  it("hides secrets that are set late, and takes its placeholders back", async () => {
    const tests = await suite(
      `
import dotenv
@pytest.mark.rewind
def test_it(monkeypatch):
    with monkeypatch.context() as brief:
        brief.setenv("SHOP_TOKEN", "brief4096xyzzy")
    dotenv.load_dotenv("settings")
    ask("brief4096xyzzy " + os.environ["BANK_PASSWORD"])
def test_after(): assert "REDACTED" not in os.environ.get("OPENAI_API_KEY", "").upper()
`,
      { settings: "BANK_PASSWORD=late8192plugh" },
    );
    await tests.live("2 passed");
    expect(allText(tests.store)).not.to.match(/xyzzy|plugh/);
    await tests.offline("2 passed");
  });

  it("sends a replay's writes to the overlay, also after a drift, and leaves pytest its own files", async () => {
    const source = (question) => `
@pytest.fixture
def tidy():
    yield
    shutil.rmtree("data")
@pytest.mark.rewind
def test_it(tidy, tmp_path, tmp_path_factory, monkeypatch, capfd, cache):
    ask("${question}")
    Path("out").write_text("new")
    assert Path("out").read_text() == "new"
    shutil.copytree("data", tmp_path / "copy")
    with monkeypatch.context() as moved:
        moved.chdir(tmp_path)
        assert Path.cwd() == tmp_path and Path("copy/deep/a").read_text() == "a"
        shutil.rmtree("copy")
    assert list(tmp_path.iterdir()) == []
    assert subprocess.check_output(["echo", "hi"], cwd=tmp_path) == b"hi\\n"
    (tmp_path_factory.mktemp("more") / "b").write_text("b")
    print("shown")
    assert capfd.readouterr().out == "shown\\n"
    cache.set("our/pid", os.getpid())
def test_after(tmp_path, cache):
    (tmp_path / "c").write_text("c")
    assert cache.get("our/pid", 0) == os.getpid()
`;
    const tests = await suite(source("refund"), { "data/deep/a": "a" });
    await tests.live("2 passed");
    expect([tests.read("out"), tests.read("data/deep/a")]).to.eql(["new", undefined]);
    writeFiles(tests.cwd, { out: "old", "data/deep/a": "a" });
    await tests.offline("2 passed", {}, "--junitxml=report.xml");
    expect(tests.read("report.xml")).to.include('tests="2"');
    tests.write(source("exchange"));
    await tests.offline("1 failed, 1 deselected", {}, "-k", "test_it");
    expect([tests.read("out"), tests.read("data/deep/a")]).to.eql(["old", "a"]);
  });

  it("writes nothing on replay to a connection from before the test", async () => {
    const received = [];
    const server = net.createServer((socket) => received.push(socket.toArray().then((all) => all.join(""))));
    const port = await listening(server);
    const tests = await suite(`
import atexit
connection = socket.create_connection(("127.0.0.1", ${port}))
atexit.register(connection.close)
@pytest.mark.rewind
def test_it():
    ask("refund")
    connection.sendall(b"pay")
`);
    expect(await tests.live("1 passed")).to.include(`connection to 127.0.0.1:${port} is not recorded`);
    expect(await tests.offline("1 failed")).to.include(`127.0.0.1:${port}`);
    expect(await Promise.all(received)).to.eql(["pay", ""]);
  });

  it("serves the answers of a server that a shared fixture runs in a thread", async () => {
    const tests = await suite(
      `
import http.server, urllib.request
@pytest.fixture(scope="module")
def url():
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/page"
        server.shutdown()
@pytest.mark.rewind
def test_it(url):
    with urllib.request.urlopen(url) as response:
        assert response.read() == b"text"
`,
      { page: "text" },
    );
    await tests.roundTrip("1 passed");
  });

  it("starts no worker process on replay", async () => {
    const tests = await suite(`
import multiprocessing
@pytest.mark.rewind
def test_it():
    ask("parent")
    worker = multiprocessing.get_context("spawn").Process(target=ask, args=["worker"])
    worker.start()
    worker.join()
`);
    await tests.live("1 passed");
    expect(await tests.live("1 failed")).to.include("a worker process");
    expect(tests.provider.requests).to.have.length(2);
  });

  it("fails the test whose engine dies, and starts another for the next", async () => {
    const tests = await suite(`
import posix
from rewind_otel.scope import inside
def works_here(pid):
    try: return os.readlink(f"/proc/{pid}/cwd") == os.getcwd()
    except OSError: return False
def kill_engine():
    with inside(None):
        here = [it for it in os.listdir("/proc") if it.isdigit() and works_here(it)]
        [pid] = [int(it) for it in here if "pytest-host.js" in Path(f"/proc/{it}/cmdline").read_text()]
        streams = {os.readlink(f"/proc/{pid}/fd/{number}") for number in (0, 1, 2)}
        assert len(streams) == 1 and streams.pop().endswith("/log (deleted)")
        os.kill(pid, 9)
@pytest.mark.rewind
def test_first():
    if "KILL" in os.environ:
        kill_engine()
        for effect in (lambda: ask("live"), lambda: os.system("touch effects"), Path("effects").touch):
            with pytest.raises(Exception):
                effect()
        print("all were", "refused")
    else:
        ask("refund")
${asking("next")}`);
    await tests.live("2 passed");
    const output = await tests.live("1 failed, 1 passed", { KILL: "1" }, "-s");
    expect(output).to.include("all were refused").and.include("The engine of rewind-otel has ended");
    expect(tests.provider.requests).to.have.length(2);
    expect(tests.read("effects")).to.equal(undefined);
  });

  it("keeps nothing of a recording that is interrupted", async () => {
    const tests = await suite(`${asking("refund")}    print("waiting", flush=True)\n    threading.Event().wait()`);
    const options = { cwd: tests.cwd, env: tests.provider.env, detached: true };
    const { child, printed, done } = start(await pythonWithPlugin(), ["-m", "pytest", "-s"], options);
    await printed("waiting");
    process.kill(-child.pid, "SIGINT");
    expect((await done).code).to.equal(2);
    while (tests.recordings().length > 0) await new Promise((resolve) => setTimeout(resolve, 20));
  });

  it("only runs the test when all of pytest is recorded", async () => {
    const tests = await suite(asking("refund"));
    const command = ["--", await pythonWithPlugin(), "-m", "pytest", "-W", "error"];
    const recorded = await rewind(["record", "--id", "s", ...command], { cwd: tests.cwd, env: tests.provider.env });
    expect(recorded.stdout + recorded.stderr)
      .to.include("1 passed in")
      .and.include("Recorded 1 step");
    const replayed = await rewind(["replay", "s", ...command], { cwd: tests.cwd, env: tests.provider.keyless });
    expect(replayed.code, replayed.stdout + replayed.stderr).to.equal(0);
    expect(tests.recordings()).to.eql([]);
  });
});
