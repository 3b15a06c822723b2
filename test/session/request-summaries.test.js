import { expect } from "chai";
import fc from "fast-check";
import { placeholdersIn } from "../../dist/exporters/redaction/placeholder.js";
import { APIS as WIRE_APIS } from "../../dist/src/providers/registry.js";
import { stepAbridger } from "../../dist/src/session/abridged-steps.js";
import { readExactStep } from "../../dist/src/session/exact-step.js";
import { endingPrompt, requestSummarizer } from "../../dist/src/session/request-summaries.js";
import { read, render, SEEDED, span } from "../exporters/format/fixtures.js";

const user = (content) => ({ role: "user", content });
const assistant = (content) => ({ role: "assistant", content });

/** For each API, its body, and the kinds of item in its history. Some are several messages, and some join others. */
const APIS = {
  "openai-chat": {
    body: (system, items) => ({ model: "m", messages: [{ role: "system", content: system }, ...items], tools: [] }),
    items: [user, assistant, (content) => ({ role: "tool", tool_call_id: "c", content })],
  },
  "openai-responses": {
    body: (instructions, input) => ({ model: "m", instructions, input }),
    items: [user, assistant, (name) => ({ type: "function_call", call_id: "c", name, arguments: "{}" })],
  },
  "gemini-generate-content": {
    body: (text, contents) => ({ contents, systemInstruction: { parts: [{ text }] } }),
    items: [
      (text) => ({ role: "user", parts: [{ text }] }),
      (name) => ({ role: "model", parts: [{ functionCall: { name, args: {} } }] }),
      (name) => ({ role: "user", parts: [{ functionResponse: { name, response: {} } }] }),
    ],
  },
  "anthropic-messages": {
    body: (system, messages) => ({ model: "m", messages, system }),
    items: [
      user,
      assistant,
      (text) =>
        user([
          { type: "tool_result", content: text },
          { type: "text", text },
        ]),
    ],
  },
};

const EDITS = {
  append: (items, item) => [...items, item],
  slide: (items, item) => [...items.slice(1), item],
  insert: (items, item, at) => items.toSpliced(at % (items.length + 1), 0, item),
  replace: (items, item, at) => items.toSpliced(at % (items.length + 1), 1, item),
  repeat: (items) => [...items.slice(0, 20), ...items.slice(0, 20)],
};

function stepsOf(api, bodies) {
  const call = { "rewind.kind": "model", "rewind.api": api, "rewind.request.method": "POST" };
  const { spans } = read(render(bodies.map((body) => span({ ...call, "rewind.request.body": body }))));
  return spans.map((stored) => readExactStep(stored, WIRE_APIS));
}

function expectAsWhole(steps) {
  const summaryOf = requestSummarizer();
  const abridge = stepAbridger({ keepsHistory: true });
  for (const step of steps) {
    expect(abridge(step).modelRequest()).to.eql(step.modelRequest());
    const summary = summaryOf(step);
    if (!summary) continue;
    const { messages } = step.modelRequest();
    expect(summary).to.deep.include({ messages: messages.length, prompt: endingPrompt(messages) });
    expect(summary.placeholders).to.have.members(placeholdersIn(step.payload.requestBody().data));
  }
}

describe("the summary of a request", () => {
  const history = Array.from({ length: 30 }, (_, turn) => user(`Question number ${turn}`));

  for (const [api, { body, items: kinds }] of Object.entries(APIS)) {
    it(`is what reading it whole gives, however the history is edited (${api})`, () => {
      const text = fc.string({
        unit: fc.constantFrom("word ", '"', "\\", "],", "{", "😀", "__REDACTED_A__", "__REDACTED_B__"),
      });
      const edit = fc.record({
        how: fc.constantFrom(...Array(8).fill("append"), ...Object.keys(EDITS)),
        item: fc.tuple(fc.constantFrom(...kinds), text).map(([kind, content]) => kind(content)),
        at: fc.nat(),
        system: fc.constantFrom("", "Be brief.", "It is noon. Be brief."),
        indent: fc.constantFrom(0, 0, 0, 0, 0, 0, 0, 2),
      });
      const property = fc.property(fc.array(edit, { minLength: 20, maxLength: 40 }), (edits) => {
        let items = [];
        const bodies = edits.map(({ how, item, at, system, indent }) => {
          items = EDITS[how](items, item, at);
          return JSON.stringify(body(system, items), null, indent);
        });
        expectAsWhole(stepsOf(api, bodies));
      });
      fc.assert(property, { ...SEEDED, numRuns: 50 });
    });

    it(`needs no request expanded once the history is long, though its start changes (${api})`, () => {
      const bodies = history.map((_, turn) => JSON.stringify(body(`It is ${turn}.`, history.slice(0, turn + 1))));
      const summaryOf = requestSummarizer({ keepsHistory: true });
      const counts = stepsOf(api, bodies).map((step, turn) => {
        if (turn > 10) step.payload.requestBody = () => expect.fail(`Request ${turn} was expanded.`);
        return summaryOf(step)?.history.length;
      });
      expect(counts.at(-1)).to.equal(31);
    });
  }

  it("does not count a history that has moved under another key, or is no longer JSON", () => {
    const grown = [10, 20, 21].map((length) => JSON.stringify({ messages: history.slice(0, length) }));
    const moved = JSON.stringify({ earlier: history, messages: [user("Hi")] });
    expectAsWhole(stepsOf("openai-chat", [...grown, moved]));
    expectAsWhole(stepsOf("openai-chat", [...grown, grown[2].slice(0, -1)]));
  });
});
