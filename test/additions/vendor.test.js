import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "chai";
import { ASK } from "../support/agent.js";
import { allText, project, ROOT, start, tempDir } from "../support/cli.js";
import { answerModel, nonce, startServer } from "../support/servers.js";
import { sign } from "./vendor/sign.js";

const KEY = "acme-key-0123456789";
const AGENT = ["--", "node", fileURLToPath(new URL("vendor/agent.js", import.meta.url))];
const EDITS = ["--model", "large", "--system", "Be brief."];

/** A copy of the built package, with the one change that a real vendor needs: its name in the list. Gives its program. */
function packageWithAcme() {
  const root = tempDir();
  fs.mkdirSync(path.join(root, "dist"));
  fs.copyFileSync(path.join(ROOT, "package.json"), path.join(root, "package.json"));
  fs.symlinkSync(path.join(ROOT, "node_modules"), path.join(root, "node_modules"));
  const list = /REGISTERED = \[\s*openai\d*,/;
  const vendorImport = `import { acme } from "${new URL("vendor/vendor.js", import.meta.url)}";\n`;
  let changed = 0;
  for (const name of fs.readdirSync(path.join(ROOT, "dist")).filter((file) => /\.c?js$/.test(file))) {
    let code = fs.readFileSync(path.join(ROOT, "dist", name), "utf8");
    if (list.test(code) && ++changed) code = code.replace(list, "$& acme,") + vendorImport;
    fs.writeFileSync(path.join(root, "dist", name), code);
  }
  expect(changed, "files that hold the list of vendors").to.equal(1);
  return path.join(root, "dist/cli.js");
}

/** Acme's server, which also has the usual APIs. `asked` lists the path and system prompt of each well-signed request. */
async function startAcme() {
  const asked = [];
  const server = await startServer((request, response) => {
    if (!request.url.startsWith("/v2/")) return answerModel(request, response, () => "From elsewhere.");
    if (request.headers["x-signature"] !== sign(request, KEY)) return response.writeHead(403).end("{}");
    asked.push([request.url, JSON.parse(request.body).turns[0].text]);
    response.writeHead(200, { "content-type": "application/x-ndjson" });
    for (const event of [{ text: "Answer " }, { text: nonce() }, { tokens: { in: 7, out: 2 } }]) {
      response.write(`${JSON.stringify(event)}\n`);
    }
    response.end();
  });
  return { ...server, asked };
}

describe("a vendor that is new files and one registration", () => {
  const edited = ["/v2/models/large:stream?alt=lines", "Be brief."];
  let cli, cwd, server, env;
  before(() => {
    cli = packageWithAcme();
  });
  beforeEach(async () => {
    cwd = project({ "openai.mjs": `${ASK}console.log(await ask("one"));` });
    server = await startAcme();
    env = { ...server.env, ACME_BASE_URL: server.url, ACME_API_KEY: KEY };
  });

  async function rewind(...args) {
    const { code, stdout, stderr } = await start(process.execPath, [cli, ...args], { cwd, env }).done;
    expect(code, stderr).to.equal(0);
    return stdout;
  }

  async function record(...words) {
    const stdout = await rewind("record", "--id", "s", ...words);
    server.asked.length = 0;
    return stdout;
  }

  const stepsOf = async (session) => JSON.parse(await rewind("inspect", session, "--json")).steps;

  it("is recorded as model steps, and replayed with no call", async () => {
    const recorded = await record(...AGENT);
    const steps = await stepsOf("s");
    expect(steps).to.have.length(2);
    expect(steps[0]).to.include({ kind: "model", name: "small", provider: "acme", inputTokens: 7, outputTokens: 2 });
    expect(await rewind("replay", "s", ...AGENT)).to.equal(recorded);

    const other = await start(process.execPath, [cli, "replay", "s", ...AGENT, "large"], { cwd, env }).done;
    expect(other.code, other.stderr).to.equal(3);
    expect(server.requests).to.have.length(2);
  });

  it("has its key withheld from a replay", async () => {
    const call = `require("child_process").execSync("true");`;
    const printsKey = ["--", "node", "-p", `${call} process.env.ACME_API_KEY`];
    await record("--", "node", "-e", call);
    expect(await rewind("replay", "s", ...printsKey))
      .to.include("ACME_API_KEY")
      .and.not.include(KEY);
  });

  for (const [how, flags] of Object.entries({ "in process": [], "through the proxy": ["--proxy"] })) {
    it(`is forked with its agent ${how}, and the child replays with or without the fix`, async () => {
      await record(...flags, ...AGENT);
      const forked = await rewind("fork", "s", "0", ...EDITS, "--id", "child", ...AGENT);
      expect(server.asked).to.eql([edited, edited]);
      expect((await stepsOf("child")).map(({ name }) => name)).to.eql(["large", "large"]);

      const replayed = await rewind("replay", "child", ...AGENT);
      expect(forked).to.include(replayed);
      expect(await rewind("replay", "child", ...AGENT, "large", "Be brief.")).to.equal(replayed);
      expect(server.asked).to.have.length(2);
      expect(allText(path.join(cwd, ".rewind"))).not.to.include(KEY);
    });
  }

  it("keeps an edited URL in a fork of the fork", async () => {
    await record(...AGENT);
    await rewind("fork", "s", "0", ...EDITS, "--id", "child", ...AGENT);
    await rewind("fork", "child", "1", "--id", "grandchild", ...AGENT);
    expect(server.asked).to.eql([edited, edited, edited]);
    await rewind("replay", "grandchild", ...AGENT);
    await rewind("replay", "grandchild", ...AGENT, "large", "Be brief.");
  });

  it("is forked as one call sent again, to the user's address", async () => {
    const [first] = (await record(...AGENT)).split("\n");
    const moved = await startAcme();
    await rewind("fork", "s", "1", ...EDITS, "--id", "child", "--base-url", moved.url);
    expect([server.asked, moved.asked]).to.eql([[], [edited]]);
    expect((await stepsOf("child")).map(({ name }) => name)).to.eql(["small", "large"]);
    expect(await rewind("replay", "child", ...AGENT)).to.match(new RegExp(`^${first}\nAnswer \\w+\n$`));
  });

  it("gives a replaced answer, and another vendor's, in its own stream", async () => {
    await record(...AGENT);
    expect(await rewind("fork", "s", "1", "--response", "Made up by hand.", ...AGENT)).to.include(
      "\nMade up by hand.\n",
    );
    expect(await rewind("fork", "s", "1", "--provider", "anthropic", ...AGENT)).to.include("\nFrom elsewhere.\n");
    expect(server.asked).to.eql([]);
  });

  it("can be named as the provider of another API's call", async () => {
    const agent = ["--", "node", "openai.mjs"];
    await record(...agent);
    expect(await rewind("fork", "s", "0", "--provider", "acme", ...EDITS, ...agent)).to.match(/^Answer \w+$/m);
    expect(server.asked).to.eql([["/v2/models/large:generate", "Be brief."]]);
  });
});
