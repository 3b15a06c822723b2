import fs from "node:fs";
import { expect } from "chai";
import { succeeded } from "../support/agent.js";
import { allText, rewindInProcess, start, startRewind, tempDir } from "../support/cli.js";
import { AWS_KEYS, startVendors } from "../support/fake-vendors.js";
import { API_KEY } from "../support/servers.js";
import { installPackages, productionAgent } from "./support/packages.js";
import { TOOL_LOOPS } from "./support/tool-loops.js";

/** A vendor, one of its models, and where an agent of another API must end up. */
const TARGETS = [
  ["openai", "gpt-4.1-mini", /^\/v1\/(chat\/completions|responses)$/],
  ["openai", "gpt-5.6-sol", /^\/v1\/responses$/],
  ["anthropic", "claude-sonnet-5-5", /^\/v1\/messages$/],
  ["azure", "gpt-4.1", /^\/openai\/(v1|deployments\/gpt-4\.1)\//],
  ["gemini", "gemini-3-pro-preview", /^\/v1beta\/models\/gemini-3-pro-preview:/],
  ["vertex", "gemini-2.5-flash", /^\/v1\/publishers\/google\/models\/gemini-2\.5-flash:/],
  ["bedrock", "us.amazon.nova-pro-v1:0", /^\/model\/us\.amazon\.nova-pro-v1%3A0\/converse/],
  ["ollama", "qwen3", /^\/api\/chat$/],
];
const answers = (system) => new RegExp(`^(\\[${system}\\] Sun in Paris \\(\\w+\\)\\n){2}$`);
const BRIEF = ["--system", "Be brief", "--scope", "tail"];

describe("a tool loop in each vendor's SDK", function () {
  this.timeout(180_000);
  before(installPackages);

  async function recorded(name, flags, answer) {
    const server = await startVendors(answer);
    const agent = await productionAgent(TOOL_LOOPS[name], server);
    const stdout = succeeded(await agent.record(flags));
    const alone = (...args) => rewindInProcess(args, { cwd: agent.cwd, env: server.env });
    const keyless = (...args) => rewindInProcess(args, { cwd: agent.cwd, env: server.keyless });
    return { server, agent, stdout, alone, keyless };
  }

  for (const name of Object.keys(TOOL_LOOPS)) {
    it(`${name}: is read, replayed and edited, and is forked to every other API`, async () => {
      const { server, agent, stdout, alone, keyless } = await recorded(name);
      expect(stdout).to.match(answers("Be exact."));
      const { steps, totals } = await agent.json("inspect", "s");
      expect(totals).to.include({ modelCalls: 4, inputTokens: 480, outputTokens: 120, errors: 0 });
      expect(totals.costUsd).to.be.a("number");
      expect(steps.map(({ toolsRequested, outcome }) => `${toolsRequested} ${outcome}`)).to.eql(
        ["weather", "", "weather", ""].map((tool) => `${tool} complete`),
      );
      expect(succeeded(await agent.replay())).to.equal(stdout);
      expect(server.requests).to.have.length(4);

      expect(succeeded(await agent.fork(["1", ...BRIEF]))).to.match(answers("Be brief"));
      const edited = await alone("fork", "s", "1", "--set-message", "-1", "Rain", "--json");
      expect(JSON.parse(succeeded(edited)).text).to.match(/^\[Be exact.\] Rain/);
      expect(succeeded(await agent.fork(["1", "--response", "Made up."]))).to.match(/^Made up.\n/);

      for (const [provider, model, path] of TARGETS) {
        server.requests.length = 0;
        const flags = ["1", "--provider", provider, "--model", model, ...BRIEF];
        const forked = await agent.fork([...flags, "--id", `to-${model.replace(":", "")}`]);
        expect(server.refused, model).to.eql([]);
        expect(succeeded(forked), model).to.match(answers("Be brief"));
        expect(forked.stderr, model).to.include("450 tokens spent");
        expect(
          server.requests.map(({ url }) => url),
          model,
        )
          .to.have.length(3)
          .and.satisfy((urls) => urls.every((url) => path.test(url)));
        expect((await agent.json("fork", "s", ...flags, "--dry-run")).request, model).to.eql(server.requests[0].body);
        if (!["ollama", "anthropic"].includes(provider)) continue;
        expect(succeeded(await keyless("replay", "latest-fork", "--", "node", "agent.mjs"))).to.equal(forked.stdout);
        succeeded(await alone("fork", "latest-fork", "3"));
        expect(server.requests[3].url, "a fork of the fork").to.match(path);
      }
      expect(allText(`${agent.cwd}/.rewind`))
        .to.not.include(API_KEY)
        .and.not.include(AWS_KEYS.AWS_SECRET_ACCESS_KEY);
    });
  }

  for (const name of ["Gemini", "Converse", "InvokeModel", "Ollama"]) {
    it(`${name}: is recorded and forked through the proxy, and served`, async () => {
      const { server, agent, stdout } = await recorded(name, ["--proxy"]);
      expect([server.refused, (await agent.json("inspect", "s")).totals.modelCalls]).to.eql([[], 4]);
      expect(succeeded(await agent.fork(["1", ...BRIEF, "--run-effects"]))).to.match(answers("Be brief"));

      const serving = startRewind(["serve", "s", "--port", "0", "--json"], { cwd: agent.cwd });
      try {
        const { env } = JSON.parse((await serving.printed("}\n")).stdout);
        const client = start("node", ["agent.mjs"], { cwd: agent.cwd, env: { ...server.env, ...env } });
        expect(succeeded(await client.done)).to.equal(stdout);
        expect(server.requests).to.have.length(7);
      } finally {
        serving.child.kill();
      }
    });
  }

  for (const name of ["Converse", "InvokeModel"]) {
    it(`${name}: keeps a secret out of a binary stream, which the SDK still reads on replay`, async () => {
      const { agent, stdout } = await recorded(name, [], ({ result }) => result && `The key is ${API_KEY}.`);
      expect(stdout).to.include(API_KEY);
      expect(JSON.stringify(await agent.json("show", "s", "1")))
        .to.include("The key is ")
        .and.not.include(API_KEY);
      expect(succeeded(await agent.replay()))
        .to.match(/^(The key is .*\n){2}$/)
        .and.not.include(API_KEY);
    });
  }

  it("signs a proxied request so that it holds when the proxy changes how it is sent", async () => {
    const server = await startVendors();
    const identity = `client.middlewareStack.add((next) => (args) => {
      args.request.headers["accept-encoding"] = "identity";
      return next(args);
    }, { step: "build" });`;
    const agent = await productionAgent(TOOL_LOOPS.Converse.replace("new BedrockRuntime();", `$& ${identity}`), server);
    expect(succeeded(await agent.record(["--proxy"]))).to.match(answers("Be exact."));
  });

  it("signs an edited request again with the agent's profile", async () => {
    const server = await startVendors();
    const file = `${tempDir()}/credentials`;
    fs.writeFileSync(
      file,
      ["[work]", ...Object.entries(AWS_KEYS).map(([name, key]) => `${name.toLowerCase()} = ${key}`)].join("\n"),
    );
    const env = { ...server.keyless, AWS_PROFILE: "work", AWS_SHARED_CREDENTIALS_FILE: file };
    const agent = await productionAgent(TOOL_LOOPS.Converse, { env });
    succeeded(await agent.record());
    expect(succeeded(await agent.fork(["1", ...BRIEF]))).to.match(answers("Be brief"));
  });

  it("does not sign an edited request for another account than the agent's", async () => {
    const server = await startVendors();
    const own = `new BedrockRuntime({ credentials: { accessKeyId: "test-access-id", secretAccessKey: "test-" + "secret-0123456789" } })`;
    const agent = await productionAgent(TOOL_LOOPS.Converse.replace("new BedrockRuntime()", own), server);
    const env = { AWS_ACCESS_KEY_ID: "another-access-id", AWS_SECRET_ACCESS_KEY: "another-secret-0123456789" };
    succeeded(await agent.record([], { env }));
    const { code, stderr } = await agent.fork(["1", ...BRIEF], { env });
    expect([code, server.requests.length], stderr).to.eql([1, 4]);
    expect(stderr).to.include("signed it with other credentials");
  });
});
