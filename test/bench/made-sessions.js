/** Writes large sessions and stores with our own span and segment writers: holding the conversations would take minutes. */
import fs from "node:fs";
import path from "node:path";
import { bodyOf } from "../../dist/exporters/body.js";
import { RUN_SEGMENT } from "../../dist/exporters/format/lines.js";
import { SegmentWriter } from "../../dist/exporters/format/segment-writer.js";
import { privateTracer } from "../../dist/src/engine/private-tracer.js";
import { TrackRecorder } from "../../dist/src/engine/track-recorder.js";
import { APIS, identifyCall } from "../../dist/src/providers/registry.js";
import { answer, completion, question, SYSTEM } from "./programs/conversation.js";

const MESSAGE_LENGTH = 256;
const HTTP = { method: "POST", url: "http://127.0.0.1:9/v1/chat/completions", headers: [] };
const HEAD = { status: 200, statusText: "OK", headers: [["content-type", "application/json"]] };
const { api, vendor, model } = identifyCall(
  HTTP.method,
  new URL(HTTP.url),
  '{"model":"gpt-4o-mini","messages":[]}',
  APIS,
);

/** One growing conversation. */
export function writeSession(store, session, steps) {
  const lines = [];
  const segment = new SegmentWriter((line) => lines.push(line), { session, role: "run" });
  const onError = (error) => {
    throw error;
  };
  const recorder = new TrackRecorder({ session, facts: {}, onError, startSpan: privateTracer(segment, onError) });
  let history = `{"model":"${model}","messages":[${JSON.stringify({ role: "system", content: SYSTEM })}`;
  for (let turn = 0; turn < steps; turn++) {
    const [asked, answered] = [question(turn, MESSAGE_LENGTH), answer(turn, MESSAGE_LENGTH)];
    const body = bodyOf(`${history},${JSON.stringify({ role: "user", content: asked })}]}`);
    const call = { kind: "model", name: model, http: HTTP, model: { api, vendor, requested: model }, body };
    recorder.begin(call, "live").end({ outcome: "complete", head: HEAD, body: bodyOf(completion(turn, answered)) });
    history = `${body.data.slice(0, -2)},${JSON.stringify({ role: "assistant", content: answered })}`;
  }
  recorder.end();
  segment.seal([]);
  fs.mkdirSync(path.join(store, session), { recursive: true });
  fs.writeFileSync(path.join(store, session, RUN_SEGMENT), lines.join(""));
}
