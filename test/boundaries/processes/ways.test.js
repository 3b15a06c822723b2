import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { agentProject } from "../../support/agent.js";
import { start } from "../../support/cli.js";

/** Every command adds a line to `ran.log`, and the program prints only what is the same in each real run. */
const PROGRAM = String.raw`
import { exec, execFile, execFileSync, execSync, fork, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import crossSpawn from "cross-spawn";
const logged = (script) => "echo >> ran.log; " + script;
const sh = (script, options) => spawn("sh", ["-c", logged(script)], options);
const show = (name, ...values) => console.log(name, JSON.stringify(values));
const failure = ({ code, status, signal, killed, name, syscall, stdout }) => ({ code, status, signal, killed, name, syscall, stdout: String(stdout) });
const thrown = (work) => { try { work(); } catch (error) { return failure(error); } };
const closed = (child) => new Promise((resolve) => child.on("close", (...how) => resolve(how)));

show("execSync", execSync(logged("echo one"), { encoding: "utf8" }), thrown(() => execSync(logged("echo out; exit 4"))));
show("input", String(execFileSync("sh", ["-c", logged("tr a-z A-Z")], { input: "shout" })));
show("binary", spawnSync("sh", ["-c", logged("printf '\\377\\000\\376' >&2")]).output);
show("missing", thrown(() => execFileSync("no-such-program")), spawnSync("true", { cwd: "nowhere" }).error.code);
show("sync limits", thrown(() => execSync(logged("exec sleep 30"), { timeout: 100 })), spawnSync("yes", { maxBuffer: 10 }).error.code);
execSync(logged("echo inherited > /dev/stdout"), { stdio: "inherit" });

show("exec", await promisify(exec)(logged("echo a; echo b >&2")), await promisify(execFile)("no-such-program").catch(failure));
show("timeout", await promisify(execFile)("sleep", ["30"], { timeout: 30 }).catch(failure), await closed(spawn("sleep", ["30"], { timeout: 30 })));
show("maxBuffer", (await promisify(execFile)("yes", { maxBuffer: 4 }).catch(failure)).stdout);
const control = new AbortController();
setTimeout(() => control.abort(), 10);
show("abort", await promisify(execFile)("sleep", ["30"], { signal: control.signal }).catch(failure));
show("cross-spawn", await text(crossSpawn("echo", ["crossed"]).stdout));
await closed(sh("echo also inherited", { stdio: "inherit" }));

const events = [];
const missing = spawn("no-such-program");
for (const name of ["spawn", "error", "exit"]) missing.on(name, () => events.push(name));
show("events", await closed(missing), events, missing.pid, missing.kill());

const talk = sh("while read line; do echo got $line; done; echo extra >&3; exit 2", { stdio: ["pipe", "pipe", "ignore", "pipe"] });
const lines = createInterface(talk.stdout)[Symbol.asyncIterator]();
const [extra, talked] = [text(talk.stdio[3]), closed(talk)];
for (const word of ["x", "é"]) {
  talk.stdin.write(word + "\n");
  show("talk", (await lines.next()).value, talk.stdout instanceof net.Socket);
}
talk.stdin.end();
show("talked", await extra, await talked);

const group = sh("echo up; sleep 30", { detached: true });
await once(group.stdout, "data");
show("group", process.kill(group.pid, 0), process.kill(-group.pid, "SIGKILL"), await closed(group), thrown(() => process.kill(group.pid, 0)).code);

const first = sh("seq 3");
const second = sh("sort -r", { stdio: [first.stdout, "pipe", "pipe"] });
first.stdout.destroy();
show("piped", second.stdin, await text(second.stdout));
const sink = sh("wc -l");
sh("seq 5", { stdio: ["ignore", sink.stdin, "ignore"] });
sink.stdin.destroy();
show("piped back", (await text(sink.stdout)).trim());

const fd = fs.openSync("out.txt", "w");
const writer = sh("echo to a file; echo and more >&2", { stdio: ["ignore", fd, fd] });
fs.closeSync(fd);
await closed(writer);
show("file", fs.readFileSync("out.txt", "utf8"));

const deaf = sh("exec <&-; echo deaf; exec sleep 30");
await once(deaf.stdout, "data");
deaf.stdin.write("anyone?");
show("broken", (await once(deaf.stdin, "error"))[0].code, deaf.kill(), await closed(deaf));

fs.writeFileSync("made.cjs", 'require("fs").appendFileSync("ran.log", "\\n"); process.on("message", (m) => process.send({ echo: m }));');
const made = fork("made.cjs");
made.send({ n: 1 });
show("fork", (await once(made, "message"))[0]);
made.disconnect();
show("disconnected", await once(made, "exit"), made.connected);

show("large", (await text(sh("seq 100000").stdout)).length);
spawn("sleep", ["1"], { detached: true, stdio: "ignore" }).unref();
`;

describe("a command", () => {
  it("behaves as without us when recorded, and the same on replay without running, however it is started [both Nodes]", async () => {
    const agent = agentProject(PROGRAM);
    const log = path.join(agent.cwd, "ran.log");
    const plain = await start("sh", ["-c", "node agent.mjs | cat"], { cwd: agent.cwd }).done;
    expect(plain.stdout, plain.stderr).to.include("\ninherited\n").and.include("large [588895]");
    const ran = fs.readFileSync(log, "utf8");
    for (const name of ["ran.log", "made.cjs", "out.txt"]) fs.rmSync(path.join(agent.cwd, name));

    const recorded = await agent.record();
    expect(recorded, recorded.stderr).to.include({ code: 0, stdout: plain.stdout });
    const replayed = await agent.replay();
    expect(replayed, replayed.stderr).to.include({ code: 0, stdout: plain.stdout });
    expect(fs.readFileSync(log, "utf8")).to.equal(ran);
  });
});
