// Any HTTP API replays as it is. Describe it as a provider, and its calls become model steps with prompts and tokens.
import { createRewind } from "rewind-otel";
import { scriptedProvider, ticket } from "./support/scripted-provider.mjs";

const server = await scriptedProvider(() => ({ text: `Bonjour ${ticket()}`, tokens: { in: 12, out: 5 } }));

const message = (role, content) => ({ role, parts: [{ type: "text", content }] });

/** @type {import("rewind-otel").Provider} */
const acme = {
  api: "acme-generate",
  kind: "model",
  operation: "chat",
  apiPath: (method, url) => (method === "POST" && url.pathname.endsWith("/generate") ? "/generate" : undefined),
  parseRequest(body) {
    const { model, prompt = "" } = fieldsOf(body);
    return { model, stream: false, messages: [message("user", prompt)], tools: [] };
  },
  parseResponse(body) {
    const { text, tokens } = fieldsOf(body);
    const messages = text === undefined ? [] : [message("assistant", text)];
    return { messages, usage: { inputTokens: tokens?.in, outputTokens: tokens?.out } };
  },
};

/** A provider must not throw on a body that it does not understand, such as a gateway's error page. */
function fieldsOf(body) {
  try {
    return JSON.parse(body) ?? {};
  } catch {
    return {};
  }
}

async function translate() {
  const body = JSON.stringify({ model: "acme-1", prompt: "Say hello in French." });
  const response = await fetch(`${server.options.baseURL}/generate`, { method: "POST", body });
  return (await response.json()).text;
}

const rewind = createRewind({ providers: [acme] });
const { id, result } = await rewind.recordRun({}, translate);
server.stop();

console.log("recorded:", result);
console.log("replayed:", await rewind.replayRun(id, translate));
const { totals } = await rewind.summary(id);
console.log(`${totals.modelCalls} model call, ${totals.inputTokens} tokens in, ${totals.outputTokens} out`);
