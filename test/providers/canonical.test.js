import { expect } from "chai";
import { agentProject, succeeded } from "../support/agent.js";
import { startServer } from "../support/servers.js";

const schema = { type: "object", properties: { id: { default: null } } };
const dialect = { $schema: "http://json-schema.org/draft-07/schema#", ...schema };
const changed = { type: "object", properties: { id: {} } };
const tool_calls = [{ id: "c", type: "function", function: { name: "find", arguments: "{}" } }];
const chat = (hello, content, parameters, more) => ({
  messages: [
    { role: "user", content: hello },
    { role: "assistant", content, tool_calls },
  ],
  tools: [{ type: "function", function: { name: "find", parameters } }],
  ...more,
});
const messages = (content, input_schema, more) => ({
  messages: [{ role: "user", content }],
  tools: [{ name: "find", input_schema }],
  ...more,
});
const responses = (item, tool) => ({
  input: [{ role: "user", ...item }],
  tools: [{ type: "function", name: "find", ...tool }],
});

/** For each API: a request, another spelling of it, and requests that the model could tell from it. */
const REQUESTS = {
  "/v1/chat/completions": [
    chat("hi", null, schema),
    chat([{ type: "text", text: "hi" }], "", dialect, { stream: false, tool_choice: "auto", stop: null }),
    chat("hi", " ", schema),
    chat("hi", null, changed),
    chat("hi", null, schema, { temperature: 0 }),
  ],
  "/v1/messages": [
    messages("hi", schema),
    messages([{ type: "text", text: "hi" }], dialect, { system: "", tool_choice: { type: "auto" } }),
    messages("hi", schema, { tool_choice: { type: "any" } }),
  ],
  "/v1/responses": [
    responses({ content: "hi" }, { parameters: schema }),
    responses({ type: "message", content: [{ type: "input_text", text: "hi" }] }, { parameters: dialect }),
    responses({ content: "hi" }, { parameters: schema, strict: false }),
  ],
};

describe("an SDK upgrade", () => {
  for (const [path, [first, same, ...others]] of Object.entries(REQUESTS)) {
    it(`replays ${path} in another spelling, and drifts at what the model would see`, async () => {
      const source = (body) =>
        `await fetch(process.env.SERVER_URL + "${path}", { method: "POST", body: JSON.stringify(${JSON.stringify({ model: "m", ...body })}) });`;
      const agent = agentProject(source(first), await startServer((_, response) => response.end("{}")));
      succeeded(await agent.record());
      for (const body of [same, ...others]) {
        agent.edit(source(body));
        const { code, stderr } = await agent.replay();
        expect(code, stderr).to.equal(body === same ? 0 : 3);
      }
    });
  }
});
