import { createHash } from "node:crypto";
import { payloadLength } from "../../../dist/exporters/attributes.js";
import { DirectoryStore } from "../../../dist/exporters/stores/directory-store.js";
import { listSessions } from "../../../dist/src/catalog/listing.js";
import { openSession } from "../../../dist/src/catalog/locate.js";
import { tempDir } from "../../support/cli.js";

export const hexOf = (name, length = 32) => createHash("sha256").update(name).digest("hex").slice(0, length);
export const nanos = (second) => `${1_800_000_000 + second}000000000`;

export const user = (content) => ({ role: "user", content });
export const said = (content) => ({ role: "assistant", content });
export const toolResult = (id) => ({ role: "tool", tool_call_id: id, content: "done" });
export const asked = (id) => ({
  role: "assistant",
  tool_calls: [{ id, type: "function", function: { name: "find", arguments: '{"b":1,"a":2}' } }],
});

/** A span in a trace of its own, which lasts a second. */
export function plainSpan(name, second, attributes = {}, fields = {}) {
  const ids = { traceId: hexOf(name), spanId: hexOf(name, 16) };
  const times = { start: nanos(second), end: nanos(second + 1) };
  return { ...ids, name, kind: 3, ...times, attributes, resource: {}, scope: { name: "test" }, ...fields };
}

/** One of our own spans, as `RewindInstrumentation` makes them outside a run. */
export function looseSpan(name, second, kind, extra = {}, fields = {}) {
  const attributes = { "rewind.kind": kind, "rewind.loose": 1, "rewind.track": name, "rewind.index": 0, ...extra };
  return plainSpan(name, second, { ...attributes, "rewind.length": payloadLength(attributes) }, fields);
}

export function modelSpan(name, second, api, request, response, { attributes, ...fields } = {}) {
  const wire = {
    "rewind.api": api,
    "rewind.request.method": "POST",
    "rewind.request.body": JSON.stringify({ model: "m", ...request }),
    "rewind.response.status": 200,
    "rewind.response.body": JSON.stringify(response),
  };
  return looseSpan(name, second, "model", { ...wire, ...attributes }, fields);
}

export function chat(name, second, messages, message, options) {
  return modelSpan(name, second, "openai-chat", { messages }, { choices: [{ index: 0, message }] }, options);
}

export function logRecord(span, ordinal, role, content) {
  const log = { ordinal, body: { content } };
  return { ...span, name: `gen_ai.${role}.message`, end: span.start, attributes: {}, log };
}

/** A store whose inbox has one segment for each list of spans. */
export function storeWith(...segments) {
  const store = new DirectoryStore(tempDir());
  for (const spans of segments) {
    const writer = store.inbox.writer();
    for (const span of spans) writer.write(span);
  }
  return store;
}

/** The names of each session's spans, by session id. */
export async function contents(store) {
  const { sessions } = await listSessions(store);
  const opened = await Promise.all(sessions.map(({ id }) => openSession(id, store)));
  return Object.fromEntries(opened.map(({ id, spans }) => [id, spans.map(({ name }) => name).join(" ")]));
}

export async function groupsOf(spans) {
  return Object.values(await contents(storeWith(spans))).sort();
}
