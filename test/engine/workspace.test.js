import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "chai";
import { allText, ROOT, writeFiles } from "../support/cli.js";
import { codingProject, sh, tree } from "../support/coding-project.js";

const KEY = "sk-proj-abcdefghijklmnopqrstuvwxyz0123456789ABCD";
const GIT_STATE = "git status --porcelain; git branch; git log --format='%H %s'; git stash list; git diff HEAD";
const pick = (object, ...names) => names.map((name) => object[name]);

describe("the project's changes", () => {
  it("give the files and the repository after each step, whatever the real one has become", async () => {
    const files = { "a.txt": "a\n", "dir/b.txt": "b\n", "gone/c.txt": "c\n", ".gitignore": "*.log\n" };
    const app = await codingProject(files);
    sh(
      app.top,
      "git clone -q . ../clone; echo dirty >> a.txt; echo new > 'odd [1]*.txt'; echo s > s.txt; git add s.txt",
    );
    const lines = [
      String.raw`printf '\000\377' > bin; chmod +x a.txt; ln -s dir/b.txt link; rm -r gone; mkdir -p empty/inner; echo x > x.log`,
      "rm -r dir; echo file > dir; git checkout -qb work; git add -A; git commit -qm second",
      "echo more >> a.txt; git stash -q; git checkout -q main",
    ];
    // Each command also keeps a copy of what it left, which is what a checkout must give.
    const kept = lines.map((line, index) => ({ run: `${line}; cp -a . ../after${index}` }));
    await app.record([...kept, { write: "a.txt", text: "by the agent\n" }]);

    app.cwd = path.join(app.outer, "clone");
    for (const index of lines.keys()) {
      const [out, wanted] = [await app.checkout("s", 2 * index + 1), path.join(app.outer, `after${index}`)];
      fs.rmSync(path.join(wanted, "x.log"));
      expect(tree(out)).to.deep.equal(tree(wanted));
      expect(sh(out, GIT_STATE)).to.equal(sh(wanted, GIT_STATE));
    }
    expect(pick(tree(await app.checkout("s", 0)), "a.txt", "bin")).to.deep.equal(["a\ndirty\n", undefined]);
    expect(tree(await app.checkout("s"))["a.txt"]).to.equal("by the agent\n");

    const full = await app.rewind("checkout", "s", "--out", app.top);
    expect([full.code, full.stderr.includes("is not empty")]).to.deep.equal([2, true]);
    fs.rmSync(path.join(app.top, ".git"), { recursive: true });
    app.cwd = app.top;
    const lost = await app.rewind("checkout", "s", "--out", "../lost");
    expect(lost.stderr).to.match(/No workspace can be made: the run began at commit \w{12}/);
    expect([lost.code, fs.existsSync(path.join(app.outer, "lost"))]).to.deep.equal([2, false]);
  });

  it("are found without writing to the repository or running its programs, and hold no secret", async () => {
    const app = await codingProject({ "pkg/conf.js": `key = "${KEY}"\nn = 1\n`, "other.txt": "o\n" });
    const programs = "git config core.fsmonitor 'touch ../ran'; git config filter.f.clean 'touch ../ran; cat'";
    sh(app.top, `git worktree add -q ../linked; ${programs}; echo '* filter=f' > .git/info/attributes`);
    app.cwd = path.join(app.outer, "linked/pkg");
    sh(app.cwd, "touch conf.js; echo private > ../beside.txt");
    const before = tree(path.join(app.top, ".git"), true);
    await app.record([{ run: "sed -i.old s/n.=.1/n=2/ conf.js; rm conf.js.old" }, { run: "echo 3 >> conf.js" }]);

    expect(tree(await app.checkout("s", 1))).to.deep.equal({ "conf.js": `key = "${KEY}"\nn=2\n` });
    expect(tree(path.join(app.top, ".git"), true)).to.deep.equal(before);
    expect(fs.readdirSync(app.outer)).not.to.include("ran");
    expect(allText(app.env.REWIND_STORE)).not.to.include(KEY).and.not.to.include("private");
  });

  it("reach a child that differs from its parent only by a step that it left out", async () => {
    const app = await codingProject({ "a.txt": "a" });
    app.atExit = ["uname"];
    await app.record([{ write: "a.txt", text: "b" }]);
    sh(app.top, "git checkout -q .");
    app.atExit = [];
    const { code, stderr } = await app.run("replay", "s", "--drift", "live", "--id", "child");
    expect(code, stderr).to.equal(0);
    expect(tree(await app.checkout("child"))).to.deep.equal({ "a.txt": "b" });
  });

  it("hold no uncommitted file of a run that changes none", async () => {
    const app = await codingProject({ "a.txt": "a\n", ".gitignore": "*.log\n" });
    writeFiles(app.top, { "draft.txt": "not for others" });
    await app.record([{ read: "a.txt" }, { write: "chat.log", text: "hello" }]);
    expect(allText(app.env.REWIND_STORE)).not.to.include("not for others");
  });

  for (const [where, setup] of [
    ["outside git", ":"],
    ["before the first commit", "git init -q"],
  ]) {
    it(`are put back ${where}, with the store left out and a large file named`, async () => {
      const app = await codingProject({ "a.txt": "a\n", "sub/b.txt": "b\n" }, setup);
      app.env.REWIND_STORE = path.join(app.top, "sessions");
      const actions = [{ run: "echo 1 >> a.txt; rm -r sub" }, { write: "c.txt", text: "c" }];
      const { stderr } = await app.record([...actions, { run: "head -c 9000000 /dev/zero > big" }]);
      expect(stderr).to.include("lacks the content of big, since it is larger than 8 MB");

      expect(tree(await app.checkout("s", 0))).to.deep.equal({ "a.txt": "a\n", sub: "folder", "sub/b.txt": "b\n" });
      expect(tree(await app.checkout("s", 2))).to.deep.equal({ "a.txt": "a\n1\n", "c.txt": "c" });
      expect(fs.statSync(path.join(await app.checkout("s"), "big")).size).to.equal(9_000_000);
      fs.rmSync(path.join(app.top, "big"));
      const { code, stdout } = await app.rewind("checkout", "s", "--out", "../part", "--json");
      expect([code, JSON.parse(stdout).missing.length]).to.deep.equal([1, 1]);
    });
  }
});

describe("a fork's workspace", () => {
  const FILES = { "calc.js": "wrong\n", "lib/index.js": "lib\n", ".gitignore": "node_modules\n.env\n" };

  it("is the project at that step with its ignored files, and nothing done in it reaches the real one", async () => {
    const app = await codingProject({ ...FILES, "node_modules/dep/index.js": "dep\n", ".env": "MODE=dev\n" });
    const links =
      'ln -s "$PWD/lib" node_modules/abs; ln -s ../lib node_modules/rel; ln -s "$PWD/calc.js" self; ln -s .. up';
    sh(
      app.top,
      `${links}; git add -A; git commit -qm links; git clone -q --bare . ../remote; git remote add origin ../remote`,
    );
    const past = [{ write: "calc.js", text: "right\n" }, { run: "echo built > out.txt; git commit -qam fix" }];
    await app.record(past);
    sh(app.top, "git reset -q --hard HEAD~; rm out.txt; echo later > later.txt; git add -A; git commit -qm later");
    const [real, remote] = [tree(app.top, true), tree(path.join(app.outer, "remote"), true)];

    const writes =
      "for f in node_modules/dep/index.js node_modules/abs/index.js node_modules/rel/index.js self up/app/calc.js";
    app.model.actions = [
      ...past,
      { read: ".env" },
      {
        run: "cat calc.js out.txt node_modules/dep/index.js; cat later.txt; git log --format=%s; git status --porcelain",
      },
      { run: `${writes}; do echo more >> $f; done; git commit -qam mine; git push origin HEAD:x; cat lib/index.js` },
    ];
    const forked = await app.run("fork", "s", 3, "--id", "child", "--tool-miss", "live");
    expect(forked.code, forked.stderr).to.equal(0);
    expect(app.model.seen[2]).to.equal("MODE=dev\n");
    expect(app.model.seen[3]).to.match(/^right\nbuilt\ndep\nfix\nlinks\nfirst\n.*\?\? out.txt\n$/s);
    expect(app.model.seen[4]).to.match(/lib\nmore\nmore\n$/);
    expect(tree(app.top, true)).to.deep.equal(real);
    expect(tree(path.join(app.outer, "remote"), true)).to.deep.equal(remote);

    // The child stands alone.
    fs.rmSync(path.join(app.env.REWIND_STORE, "s"), { recursive: true });
    const out = await app.checkout("child");
    expect(pick(tree(out), "calc.js", "out.txt")).to.deep.equal(["right\nmore\n", "built\n"]);
    expect(sh(out, "git log --format=%s")).to.equal("mine\nfix\nlinks\nfirst\n");
    expect(pick(tree(await app.checkout("child", 0)), "calc.js", "out.txt")).to.deep.equal(["right\n", undefined]);
    expect((await app.run("replay", "child")).code).to.equal(0);
    const again = await app.run("fork", "child", 8, "--goal-command", "git log -1 | grep mine && grep more calc.js");
    expect(again.code, again.stderr).to.equal(0);
  });

  it("serves the parent's command, with what it changed, only while the files are the same", async () => {
    const app = await codingProject(FILES);
    const check = { run: "echo ran >> ../count; cp calc.js copy.js; cat calc.js" };
    const edit = (text) => ({ write: "calc.js", text });
    app.atExit = ["uname", "git status --porcelain"];
    await app.record([edit("one"), check, edit("two"), check]);

    app.model.actions = [
      edit("one"),
      check,
      { read: "copy.js" },
      edit("two"),
      check,
      edit("mine"),
      { write: "x", text: "" },
    ];
    const same = await app.run("fork", "s", 0, "--id", "same");
    expect(same.code, same.stderr).to.equal(0);
    expect(app.model.seen.slice(0, 5)).to.deep.equal(["done", "one", "one", "done", "two"]);
    expect(same.stdout).to.include("?? x");
    expect(tree(await app.checkout("same"))["copy.js"]).to.equal("two");

    app.model.actions = [edit("three"), check];
    const other = await app.run("fork", "s", 0);
    expect([other.code, other.stderr.includes("on other files (calc.js differs)")]).to.deep.equal([3, true]);
    expect(fs.readFileSync(path.join(app.outer, "count"), "utf8")).to.equal("ran\nran\n");
  });
});

describe("a fork of an agent that has tools and settings", () => {
  const AGENT = `
    import fs from "node:fs";
    import { wrapTool } from "${pathToFileURL(path.join(ROOT, "dist/index.js"))}";
    const save = wrapTool("save", async (name) => fs.writeFileSync(name, "saved"));
    const load = wrapTool("load", async () => fs.readFileSync("data.txt", "utf8"));
    const body = JSON.stringify({ model: "m", messages: [{ role: "user", content: "Go." }] });
    const response = await fetch(fs.readFileSync("url.txt", "utf8") + "/chat/completions", { method: "POST", body });
    const { content } = (await response.json()).choices[0].message;
    if (content.startsWith("{")) fs.writeFileSync(JSON.parse(content).write, "changed");
    await save("out.txt");
    console.log(await load(), fs.readFileSync("out.txt", "utf8"));`;

  it("applies a served tool's writes, serves no stale read, and calls no host that only the session names", async () => {
    const app = await codingProject({ "data.txt": "data" });
    writeFiles(app.outer, { "agent.mjs": AGENT, "app/url.txt": app.env.OPENAI_BASE_URL });
    await app.record([]);
    fs.rmSync(path.join(app.top, "out.txt"));

    app.model.actions = [{ write: "unrelated.txt" }];
    expect((await app.run("fork", "s", 0)).stdout).to.equal("data saved\n");
    app.model.actions = [{ write: "data.txt" }];
    expect((await app.run("fork", "s", 0)).stderr).to.include("stopped at tool load on other files (data.txt differs)");

    fs.rmSync(path.join(app.top, "url.txt"));
    Object.assign(app.env, { OPENAI_BASE_URL: undefined, ANTHROPIC_BASE_URL: undefined });
    const sent = app.server.requests.length;
    expect((await app.run("fork", "s", 0)).stderr).to.include("Only the session names the host");
    expect(app.server.requests.length).to.equal(sent);
  });
});

describe("a goal's command", () => {
  const TEST = "node -e \"assert.equal(require('./calc.js')(2, 3), require('five'))\"";
  const calc = (sign) => ({ write: "calc.js", text: `module.exports = (a, b) => a ${sign} b;` });
  const project = () =>
    codingProject({
      "calc.js": calc("+").text,
      ".gitignore": "node_modules",
      "node_modules/five.js": "module.exports = 5",
    });

  it("lets blame find the step that broke the build, and search the prompt that does not", async () => {
    const app = await project();
    const script = (sign) => [{ write: "notes.md", text: "plan" }, calc(sign), { run: "cat calc.js" }];
    await app.record(script("-"));
    const [real, paid] = [tree(app.top, true), app.server.requests.length];

    const asTyped = await app.run("blame", "s", "--goal-command", TEST);
    expect([asTyped.code, asTyped.stderr.includes("--tool-miss live")]).to.deep.equal([2, true]);
    const met = await app.run("blame", "s", "--goal-command", "true", "--tool-miss", "live");
    expect([met.code, met.stderr.includes("meets the goal")]).to.deep.equal([2, true]);
    expect(app.server.requests.length).to.equal(paid);

    app.model.actions = script("+");
    const flags = ["--goal-command", TEST, "--tool-miss", "live", "--concurrency", 2, "--json"];
    const blamed = JSON.parse((await app.run("blame", "s", ...flags)).stdout);
    expect(pick(blamed, "verdict", "step")).to.deep.equal(["found", 1]);
    expect(blamed.rollouts.find(({ outcome }) => outcome === "missed").reason).to.include("-1 == 5");

    app.model.actions = (turn, system) => script(system === "Take care." ? "+" : "*")[turn];
    const candidates = ["--candidate", "same::", "--candidate", "care::Take care.", "--max-rollouts", 2];
    const { best, id } = JSON.parse((await app.run("search", "s", "--step", 0, ...candidates, ...flags)).stdout);
    expect(tree(await app.checkout(best.sessionId))["calc.js"]).to.equal(calc("+").text);
    expect((await app.run("search", "s", "--resume", id)).stderr).to.include("never taken from a saved search");
    expect(tree(app.top, true)).to.deep.equal(real);
  });

  it("has a time limit, shows its output, and is unknown for a fork that stopped", async () => {
    const app = await project();
    await app.record([calc("-")]);
    const slow = await app.run("fork", "s", 1, "--goal-command", "echo begun; sleep 60", "--goal-timeout", 0.5);
    expect([slow.code, /ran out of time\.\nbegun/.test(slow.stderr)]).to.deep.equal([1, true]);

    app.model.actions = [{ run: "ls" }];
    const stopped = await app.run("fork", "s", 0, "--goal-command", "true", "--json");
    expect([stopped.code, JSON.parse(stopped.stdout).reachedGoal]).to.deep.equal([3, null]);
    const alone = await app.rewind("fork", "s", 0, "--goal-command", "true");
    expect([alone.code, alone.stderr.includes("needs the agent")]).to.deep.equal([2, true]);
  });
});
