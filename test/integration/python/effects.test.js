import fs from "node:fs";
import net from "node:net";
import { expect } from "chai";
import { allText } from "../../support/cli.js";
import { listening, startProvider } from "../../support/servers.js";
import { snapshot } from "../../support/tree.js";
import { oldestPython, python, pythonAgent } from "../support/python.js";

const FILES = `
import glob, os, pathlib, shutil, sqlite3, tempfile
from model import ask
notes = pathlib.Path("notes.txt")
print(ask(notes.read_text()), notes.stat().st_mtime, os.path.getsize("notes.txt"))
with open(notes, "a") as file:
    file.write(" and more")
    print(file.name)
os.makedirs("out/deep")
shutil.copytree("data", "out/copy")
shutil.move("data/a.txt", "out/deep/b.txt")
os.symlink("deep/b.txt", "out/link")
os.chmod("notes.txt", 0o600)
shutil.rmtree("data")
with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile(dir=folder) as file:
    print(file.name)
os.chdir("out")
print(os.getcwd(), open("link").read(), os.readlink("link"), glob.glob("**", recursive=True), list(os.walk(".")))
try: open("nothing/here")
except OSError as error: print(error)
with sqlite3.connect("../memory.db") as database:
    database.execute("create table if not exists runs (number)")
    database.execute("insert into runs values (1)")
    print(ask(notes.name + str(database.execute("select count(*) from runs").fetchone())))
`;

const COMMANDS = `
import asyncio, os, subprocess, sys
from model import ask
ask("begin")
run = lambda *words, **options: subprocess.run(*words, capture_output=True, text=True, **options)
print(run("echo x >> effects; echo $$; echo bad >&2; exit 3", shell=True))
print(run(["sh", "-c", "tr a-z A-Z; echo x >> effects"], input="quiet").stdout, flush=True)
print(os.system("echo $$ inherited; echo x >> effects"), os.popen("date +%N").read())
with open("log", "w") as log:
    subprocess.call("echo $$; echo $$ >&2", shell=True, stdout=log, stderr=subprocess.STDOUT)
print(open("log").read())
try: run(["no-such-program"])
except FileNotFoundError as error: print(error)
try: run(["sleep", "60"], timeout=0.2)
except subprocess.TimeoutExpired as error: print(error)
first = subprocess.Popen(["seq", "100000"], stdout=subprocess.PIPE)
print(subprocess.check_output(["wc", "-l"], stdin=first.stdout), first.wait())
with subprocess.Popen(["sh"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as shell:
    for line in ("echo $$", "echo x >> effects; date +%N"):
        print(line, file=shell.stdin)
        print(shell.stdout.readline())
async def main():
    async def one(seconds):
        child = await asyncio.create_subprocess_shell(f"sleep {seconds}; cat; echo $$", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        print(await child.communicate(b"in"), child.returncode)
    await asyncio.gather(one(0.2), one(0), one(0.1))
asyncio.run(main())
print(run([sys.executable, "-c", "import os; open('effects', 'a').write('x\\\\n'); print(os.getpid())"]).stdout)
`;

describe("a Python agent's effects", () => {
  for (const [name, interpreter] of Object.entries({ python, oldestPython })) {
    it(`on files happen once, in the changed tree and in an empty one, on ${name}`, async () => {
      const inputs = { "agent.py": FILES, "notes.txt": "a note", "data/a.txt": "A", "data/more/c.txt": "C" };
      const agent = pythonAgent(inputs, await startProvider(), { interpreter: interpreter() });
      const recorded = await agent.record();
      expect(recorded.stderr).not.to.match(/warning|Traceback/);
      const before = snapshot(agent.cwd);
      await agent.replaysAs(recorded);
      expect(snapshot(agent.cwd)).to.eql(before);
      for (const made of ["notes.txt", "out", "memory.db", "__pycache__"])
        fs.rmSync(`${agent.cwd}/${made}`, { recursive: true });
      await agent.replaysAs(recorded);
      expect(fs.readdirSync(agent.cwd).sort()).to.eql([".rewind", "agent.py", "model.py", "node_modules"]);
    });

    it(`through commands happen once, on ${name}`, async () => {
      const agent = pythonAgent(COMMANDS, await startProvider(), { interpreter: interpreter() });
      const { stdout } = await agent.roundTrip();
      expect(stdout)
        .to.match(/returncode=3.*stderr='bad\\n'\)\nQUIET\n\d+ inherited\n/)
        .and.include("b'100000\\n' 0");
      expect(agent.read("effects")).to.equal("x\n".repeat(5));
    });
  }

  it("take an edited file or variable for an edit, and a missing one from the session", async () => {
    const code = 'import os\nfrom model import ask\nask(open("prompt").read() + os.getenv("TONE", "none"))';
    const agent = pythonAgent({ "agent.py": code, prompt: "Be kind." }, await startProvider());
    await agent.record({ env: { TONE: "warm", UNREAD: "never-stored" } });
    expect((await agent.replay()).code).to.equal(0);
    expect((await agent.replay([], { env: { TONE: "cold" } })).stderr).to.include("TONE");
    agent.write({ prompt: "Be curt." });
    const changed = await agent.replay();
    expect([changed.code, changed.stderr.includes("prompt")]).to.eql([3, true]);
    expect((await agent.replay(["--as-recorded"], { env: { TONE: "cold" } })).code).to.equal(0);
    expect(allText(`${agent.cwd}/.rewind`)).not.to.include("never-stored");
  });

  it("hide a key that the agent sets as it runs", async () => {
    const code =
      'import os\nfrom model import ask\nos.environ["SHOP_TOKEN"] = "late" + "-1234567890"\nprint(ask(os.environ["SHOP_TOKEN"]))';
    const agent = pythonAgent(code, await startProvider());
    await agent.record();
    expect(allText(`${agent.cwd}/.rewind`))
      .to.include("SHOP_TOKEN")
      .and.not.include("late-1234567890");
  });

  it("include its output and its input", async () => {
    const code = 'import sys\nfrom model import ask\nprint("Answer:", ask(input("> ")), sys.stdin.read())';
    const agent = pythonAgent(code, await startProvider());
    expect((await agent.roundTrip({ input: "typed\nthe rest\n" })).stdout).to.match(
      /^> Answer: You said typed .* the rest/,
    );
    agent.write({ "agent.py": code.replace("Answer:", "Reply:") });
    const { code: exit, stderr } = await agent.replay();
    expect([exit, stderr.includes("stdout")]).to.eql([3, true]);
  });

  it("in a child Python are served, and an edit to that child is drift", async () => {
    const files = {
      "agent.py": 'import subprocess, sys\nprint(subprocess.check_output([sys.executable, "sub.py"], text=True))',
      "sub.py":
        'import uuid\nfrom model import ask\nopen("effects", "a").write("x")\nprint(ask(f"one {uuid.uuid4()}"))',
    };
    const agent = pythonAgent(files, await startProvider());
    await agent.roundTrip();
    expect((await agent.steps()).map(({ kind }) => kind)).to.eql(["model"]);
    agent.write({ "sub.py": files["sub.py"].replace("one", "two") });
    expect([(await agent.replay()).code, agent.read("effects")]).to.eql([3, "x"]);
  });

  it("of a fork stay in its workspace", async () => {
    const code = `
import subprocess
from model import ask
open("made", "w").write("first ")
open("made", "a").write(ask("what"))
print(subprocess.check_output("cat made; echo; pwd; touch touched", shell=True, text=True))`;
    const agent = pythonAgent(code, await startProvider());
    await agent.record();
    fs.rmSync(`${agent.cwd}/touched`);
    const before = agent.read("made");
    const forked = await agent.fork(0, "--response", "second", "--tool-miss", "live");
    expect(forked.stdout, forked.stderr).to.include(`first second\n${agent.cwd}\n`);
    expect([agent.read("made"), agent.read("touched")]).to.eql([before, undefined]);
  });

  const UNKNOWN = {
    "a socket": 'import socket\nsocket.create_connection(("127.0.0.1", PORT))',
    "an asyncio connection": 'import asyncio\nasyncio.run(asyncio.open_connection("127.0.0.1", PORT))',
    "http.client": 'import http.client\nhttp.client.HTTPConnection("127.0.0.1", PORT).request("GET", "/")',
    "a command": 'import subprocess\nsubprocess.run(["touch", "effects"])',
    "a program that replaces it": 'import os\nos.execvp("touch", ["touch", "effects"])',
    "a write past open": 'import io\nio.FileIO("effects", "w")',
    "a signal to a stranger": "import os\nos.kill(os.getppid(), 28)",
  };
  for (const [name, act] of Object.entries(UNKNOWN)) {
    it(`stop a replay before ${name}, although the agent would catch the error`, async () => {
      let connections = 0;
      const port = await listening(net.createServer(() => connections++));
      const agent = pythonAgent('from model import ask\nask("one")', await startProvider());
      await agent.record();
      const caught = `try:\n  ${act.replace("PORT", port).replace("\n", "\n  ")}\nexcept BaseException: pass`;
      agent.write({ "agent.py": `from model import ask\nask("one")\n${caught}` });
      expect([(await agent.replay()).code, connections, agent.read("effects")]).to.eql([3, 0, undefined]);
    });
  }

  it("in native code cannot change the disk on replay", async () => {
    const code = 'import ctypes\nfrom model import ask\nask("a")\nctypes.CDLL(None).system(b"echo x >> effects")';
    const agent = pythonAgent(code, await startProvider());
    await agent.record();
    await agent.replay();
    expect(agent.read("effects")).to.equal("x\n");
    await agent.replay(["--run-effects"]);
    expect(agent.read("effects")).to.equal("x\nx\n");
  });

  it("in native code cannot reach a server on replay", async () => {
    let connections = 0;
    const port = await listening(net.createServer((socket) => socket.end(String(++connections))));
    const code = `import ctypes\nfrom model import ask\nask("a")\nctypes.CDLL(None).system(b"bash -c 'read < /dev/tcp/127.0.0.1/${port}'")`;
    const agent = pythonAgent(code, await startProvider());
    await agent.record();
    await agent.replay();
    expect(connections).to.equal(1);
    await agent.replay(["--allow-host", `127.0.0.1:${port}`]);
    expect(connections).to.equal(2);
  });

  it("in a Node child that calls a model are served too", async () => {
    const files = {
      "agent.py": 'import subprocess\nsubprocess.run(["node", "sub.mjs"], check=True)',
      "sub.mjs": `const body = JSON.stringify({ model: "m", messages: [{ role: "user", content: String(Math.random()) }] });
        console.log(await (await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body })).text());`,
    };
    await pythonAgent(files, await startProvider()).roundTrip();
  });

  it("may include a server of its own, which runs again", async () => {
    const code = `
import http.server, threading, urllib.request
from model import ask
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200); self.end_headers(); self.wfile.write(ask("served").encode())
    def log_message(self, *_): pass
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}").read())`;
    const agent = pythonAgent(code, await startProvider());
    await agent.roundTrip();
    expect((await agent.steps()).map(({ kind }) => kind)).to.eql(["model"]);
  });
});
