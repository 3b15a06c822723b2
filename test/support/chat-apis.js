import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { API_KEY } from "./servers.js";

async function joined(stream, textOf) {
  let text = "";
  for await (const event of stream) text += textOf(event) ?? "";
  return text;
}

/** For each wire API, through its real SDK: `ask(system, messages, stream)` gives the answer's text. */
export const CHAT_APIS = {
  "Chat Completions": (url) => {
    const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: API_KEY });
    return async (system, turns, stream) => {
      const messages = [{ role: "system", content: system }, ...turns];
      const usage = stream && { stream_options: { include_usage: true } };
      const reply = await client.chat.completions.create({ model: "first-model", messages, stream, ...usage });
      return stream ? joined(reply, (chunk) => chunk.choices[0]?.delta.content) : reply.choices[0].message.content;
    };
  },
  Responses: (url) => {
    const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: API_KEY });
    return async (instructions, input, stream) => {
      const reply = await client.responses.create({ model: "first-model", instructions, input, stream });
      if (!stream) return reply.output_text;
      return joined(reply, (event) => (event.type === "response.output_text.delta" ? event.delta : ""));
    };
  },
  "Anthropic Messages": (url) => {
    const client = new Anthropic({ baseURL: url, apiKey: API_KEY });
    return async (system, messages, stream) => {
      const reply = await client.messages.create({ model: "first-model", max_tokens: 99, system, messages, stream });
      return stream ? joined(reply, (event) => event.delta?.text) : reply.content[0].text;
    };
  },
};

/** An agent that holds one conversation, and gives its answers. */
export function conversation(ask, { turns = 3, system = "Be kind.", stream = false } = {}) {
  return async () => {
    const messages = [];
    for (let turn = 0; turn < turns; turn++) {
      messages.push({ role: "user", content: `question ${turn}` });
      messages.push({ role: "assistant", content: await ask(system, messages, stream) });
    }
    return messages.filter(({ role }) => role === "assistant").map(({ content }) => content);
  };
}
