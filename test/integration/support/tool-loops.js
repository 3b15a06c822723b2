/**
 * The same agent in each vendor's own SDK. `ask(history, stream)` makes one call, adds the answer to the history, and gives
 * its text or its tool call. The loop runs twice, so that both a call and a text arrive streamed and whole.
 */
const loop = (source) => `
const SYSTEM = "Be exact.";
const schema = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const all = async (stream) => { const items = []; for await (const item of await stream) items.push(item); return items; };
${source}
for (const streamFirst of [false, true]) {
  const history = [question("Weather in Paris?")];
  const { call } = await ask(history, streamFirst);
  history.push(result(call, "Sun in " + call.input.city));
  console.log((await ask(history, !streamFirst)).text);
}`;

const chat = (client) => `
import OpenAI, { AzureOpenAI } from "openai";
const { completions } = ${client}.chat;
const question = (content) => ({ role: "user", content });
const result = ({ id }, content) => ({ role: "tool", tool_call_id: id, content });
async function ask(history, stream) {
  const tools = [{ type: "function", function: { name: "weather", parameters: schema } }];
  const request = { model: "gpt-4o-mini", temperature: 0, messages: [{ role: "system", content: SYSTEM }, ...history], tools };
  const streamed = () => completions.stream({ ...request, stream_options: { include_usage: true } }).finalChatCompletion();
  const { content, tool_calls } = (await (stream ? streamed() : completions.create(request))).choices[0].message;
  history.push({ role: "assistant", content, tool_calls });
  return { text: content, call: tool_calls && { id: tool_calls[0].id, input: JSON.parse(tool_calls[0].function.arguments) } };
}`;

const messages = (send) => `
const question = (content) => ({ role: "user", content });
const result = ({ id }, content) => question([{ type: "tool_result", tool_use_id: id, content }]);
async function ask(messages, stream) {
  const request = { max_tokens: 500, system: SYSTEM, messages, tools: [{ name: "weather", input_schema: schema }] };
  const { content } = await send(request, stream);
  messages.push({ role: "assistant", content });
  return { text: content[0].text, call: content.find(({ type }) => type === "tool_use") };
}
${send}`;

const gemini = (options) => `
import { GoogleGenAI } from "@google/genai";
const { models } = new GoogleGenAI(${options});
const question = (text) => ({ role: "user", parts: [{ text }] });
const result = ({ id, name }, output) => ({ role: "user", parts: [{ functionResponse: { id, name, response: { output } } }] });
async function ask(contents, stream) {
  const tools = [{ functionDeclarations: [{ name: "weather", parameters: schema }] }];
  const request = { model: "gemini-3-flash-preview", contents, config: { systemInstruction: SYSTEM, tools } };
  const chunks = stream ? await all(models.generateContentStream(request)) : [await models.generateContent(request)];
  const parts = chunks.flatMap(({ candidates }) => candidates[0].content.parts);
  contents.push({ role: "model", parts });
  const [call] = chunks.flatMap((chunk) => chunk.functionCalls ?? []);
  return { text: parts.map(({ text }) => text).join(""), call: call && { ...call, input: call.args } };
}`;

const BEDROCK = `
import { BedrockRuntime } from "@aws-sdk/client-bedrock-runtime";
const client = new BedrockRuntime();`;

export const TOOL_LOOPS = {
  "Chat Completions": loop(chat("new OpenAI()")),
  Azure: loop(
    chat('new AzureOpenAI({ apiVersion: "2024-10-21", baseURL: process.env.AZURE_OPENAI_ENDPOINT + "/openai" })'),
  ),
  Responses: loop(`
import OpenAI from "openai";
const { responses } = new OpenAI();
const question = (content) => ({ role: "user", content });
const result = ({ call_id }, output) => ({ type: "function_call_output", call_id, output });
async function ask(input, stream) {
  const request = { model: "gpt-4o-mini", instructions: SYSTEM, input, tools: [{ type: "function", name: "weather", parameters: schema }] };
  const { output } = await (stream ? responses.stream(request).finalResponse() : responses.create(request));
  input.push(...output);
  const call = output.find(({ type }) => type === "function_call");
  return { text: output[0].content?.[0].text, call: call && { ...call, input: JSON.parse(call.arguments) } };
}`),
  Messages: loop(
    messages(`
import Anthropic from "@anthropic-ai/sdk";
function send(request, stream) {
  const [{ messages }, named] = [new Anthropic(), { ...request, model: "claude-haiku-4-5" }];
  return stream ? messages.stream(named).finalMessage() : messages.create(named);
}`),
  ),
  Gemini: loop(gemini("{}")),
  Vertex: loop(gemini("{ vertexai: true, apiKey: process.env.GOOGLE_VERTEX_API_KEY }")),
  Converse: loop(`${BEDROCK}
const question = (text) => ({ role: "user", content: [{ text }] });
const result = ({ toolUseId }, text) => ({ role: "user", content: [{ toolResult: { toolUseId, content: [{ text }] } }] });
async function streamed(request) {
  const events = await all((await client.converseStream(request)).stream);
  const deltas = events.flatMap(({ contentBlockDelta }) => contentBlockDelta?.delta ?? []);
  const toolUse = events.find(({ contentBlockStart }) => contentBlockStart)?.contentBlockStart.start.toolUse;
  const joined = deltas.map(({ text, toolUse }) => text ?? toolUse.input).join("");
  return { role: "assistant", content: [toolUse ? { toolUse: { ...toolUse, input: JSON.parse(joined) } } : { text: joined }] };
}
async function ask(messages, stream) {
  const toolConfig = { tools: [{ toolSpec: { name: "weather", inputSchema: { json: schema } } }] };
  const request = { modelId: "us.amazon.nova-micro-v1:0", system: [{ text: SYSTEM }], messages, toolConfig };
  messages.push(stream ? await streamed(request) : (await client.converse(request)).output.message);
  return { text: messages.at(-1).content[0].text, call: messages.at(-1).content[0].toolUse };
}`),
  InvokeModel: loop(
    messages(`${BEDROCK}
import { MessageStream } from "@anthropic-ai/sdk/lib/MessageStream";
async function send(request, stream) {
  const body = JSON.stringify({ anthropic_version: "bedrock-2023-05-31", ...request });
  const input = { modelId: "us.anthropic.claude-haiku-4-5-20251001-v1:0", contentType: "application/json", body };
  if (!stream) return JSON.parse((await client.invokeModel(input)).body.transformToString());
  const events = await all((await client.invokeModelWithResponseStream(input)).body);
  return MessageStream.fromReadableStream(new Blob(events.flatMap(({ chunk }) => [chunk.bytes, "\\n"])).stream()).finalMessage();
}`),
  ),
  Ollama: loop(`
import { Ollama } from "ollama";
const client = new Ollama({ host: process.env.OLLAMA_HOST });
const question = (content) => ({ role: "user", content });
const result = ({ name }, content) => ({ role: "tool", tool_name: name, content });
async function ask(history, stream) {
  const tools = [{ type: "function", function: { name: "weather", parameters: schema } }];
  const answer = client.chat({ model: "llama3.2", messages: [{ role: "system", content: SYSTEM }, ...history], tools, stream });
  const pieces = (stream ? await all(answer) : [await answer]).map(({ message }) => message);
  const [content, tool_calls] = [pieces.map((piece) => piece.content).join(""), pieces.flatMap((piece) => piece.tool_calls ?? [])];
  history.push({ role: "assistant", content, tool_calls });
  return { text: content, call: tool_calls[0] && { ...tool_calls[0].function, input: tool_calls[0].function.arguments } };
}`),
};
