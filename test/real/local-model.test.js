import { expect } from "chai";
import { productionAgent } from "../integration/support/packages.js";
import { succeeded } from "../support/agent.js";
import { rewindInProcess } from "../support/cli.js";
import { MODEL, startOllama } from "./local-model/ollama.js";

/** Two calls at a temperature above zero, the second about the first answer. `ask(messages)` gives a text. */
const agentWith = (ask) => `
const [model, temperature, stream] = ["${MODEL}", 0.9, process.env.STREAM === "1"];
const joined = async (answer, textOf) => {
  let text = "";
  for await (const piece of stream ? await answer : [await answer]) text += textOf(piece) ?? "";
  return text;
};
${ask}
const messages = [{ role: "system", content: "You are a storyteller." }];
for (const content of ["Invent a name for a dragon, and describe it.", "What does it like to eat?"]) {
  messages.push({ role: "user", content });
  messages.push({ role: "assistant", content: await ask(messages) });
  console.log(JSON.stringify(messages.at(-1).content));
}`;

const AGENTS = {
  "Ollama's own API": agentWith(`import { Ollama } from "ollama";
const client = new Ollama({ host: process.env.OLLAMA_HOST });
const ask = (messages) =>
  joined(client.chat({ model, messages, stream, options: { temperature, num_predict: 24 } }), ({ message }) => message.content);`),
  "Chat Completions": agentWith(`import OpenAI from "openai";
const more = { model, temperature, stream, max_tokens: 24, ...(stream && { stream_options: { include_usage: true } }) };
const ask = (messages) =>
  joined(new OpenAI().chat.completions.create({ messages, ...more }), ({ choices: [one] }) => (one?.delta ?? one?.message)?.content);`),
};
const PARIS = ["--set-message", "-1", "What is the capital of France?"];
// So small a model can be led astray by its own earlier answer, which is random.
const STEADY = ["--set-message", "-2", "Its name is Ember.", "--set", "temperature=0"];

describe("a real model", function () {
  this.timeout(15 * 60_000);
  let ollama;
  before(async () => {
    ollama = await startOllama();
  });
  after(() => ollama?.stop());

  for (const [name, source] of Object.entries(AGENTS)) {
    for (const STREAM of ["0", "1"]) {
      it(`is recorded, replayed, forked, searched and blamed in ${name}, ${STREAM === "1" ? "streamed" : "whole"}`, async () => {
        const env = { ...ollama.env, STREAM };
        const agent = await productionAgent(source, { env, keyless: { ...ollama.nowhere, STREAM } });
        const run = (...args) => rewindInProcess([...args, "--", "node", "agent.mjs"], { cwd: agent.cwd, env });
        const json = async (...args) => {
          const { stdout, stderr } = await run(...args, "--json");
          return JSON.parse(stdout || stderr);
        };

        const recorded = succeeded(await agent.record());
        expect(succeeded(await run("record", "--id", "again"))).to.not.equal(recorded);
        for (const _ of [1, 2]) expect(succeeded(await agent.replay())).to.equal(recorded);
        const { steps, totals } = await agent.json("inspect", "s");
        expect(steps.map(({ kind, outcome }) => `${kind} ${outcome}`)).to.eql(["model complete", "model complete"]);
        expect(totals).to.include({ errors: 0, callsWithoutUsage: 0 });
        expect(totals.outputTokens).to.be.within(2, 48);

        const forked = succeeded(await run("fork", "s", "1", "--id", "c", ...PARIS, ...STEADY));
        expect(forked.split("\n")[0]).to.equal(recorded.split("\n")[0]);
        expect(forked.split("\n")[1]).to.include("Paris");
        expect(succeeded(await run("replay", "c"))).to.equal(forked);

        // The same server has all three APIs, so a converted request meets a real reader.
        for (const provider of ["ollama", "openai", "anthropic"]) {
          const { text, stopped } = await json("fork", "s", "1", "--provider", provider, ...PARIS, ...STEADY);
          expect([text.includes("Paris"), stopped], `${provider}: ${text}`).to.eql([true, null]);
        }

        const actions = [{ id: "again" }, { id: "paris", overrides: { setMessage: { index: -1, text: PARIS[2] } } }];
        agent.edit(JSON.stringify(actions), "actions.json");
        const goal = ["--goal-contains", "Paris"];
        const searched = await json(
          "search",
          "s",
          "--step",
          "1",
          "--actions",
          "actions.json",
          ...goal,
          "--max-rollouts",
          "12",
          "--max-tokens-spent",
          "1500",
        );
        expect(searched.best.actions).to.eql(["paris"]);
        expect(searched.tokensSpent).to.be.within(1, 1500);

        // Nothing that the agent asks leads to Paris, so no step is to blame.
        const blamed = await json("blame", "s", ...goal, "--max-rollouts", "12");
        expect(blamed.rollouts.map(({ outcome }) => outcome))
          .to.not.eql([])
          .and.to.not.include("error");
        expect(blamed.step).to.equal(null);
      });
    }
  }
});
