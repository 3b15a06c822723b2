/** A WebSocket's steps as the frames of one connection. */

import { groupBy } from "../../base/groups.js";
import { asObject } from "../../base/json.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { stepValues } from "../../session/step-values.js";
import { describeValue } from "../../session/values/describe.js";
import { perSession } from "../per-session.js";
import { previewText } from "../preview.js";

/** How many are given on each side of the chosen one. */
const NEIGHBOURS = 25;

/** The steps are named `open ADDRESS`, `send SOCKET` and `receive SOCKET`. */
export function frameOf(step: Step) {
  if (step.kind !== "websocket") return undefined;
  const [verb = "", socket] = step.name.split(" ");
  const { input, output } = stepValues(step) ?? {};
  const fields = asObject(verb === "receive" ? output : input);
  const [type = "", value] = Object.entries(fields)[0] ?? [];
  const texts: Record<string, string> = {
    status: `Handshake: ${fields.status} ${fields.statusText}`,
    close: `Close ${value ?? ""} ${fields.reason}`,
    end: "The connection ended.",
    json: describeValue(value),
    text: String(value),
    url: String(value),
  };
  const text = Object.hasOwn(texts, type) ? texts[type] : `${type} ${describeValue(value)}`;
  return { verb, socket: String(verb === "open" ? asObject(output).socket : socket), text: text ?? "" };
}

/** For each frame, all those of its connection, and its place among them. */
const connections = perSession(({ steps }: Session) => {
  const socketOf = (one: Step) => (one.name.startsWith("open ") ? frameOf(one)?.socket : one.name.split(" ")[1]);
  const frames = steps.filter(({ kind }) => kind === "websocket");
  const groups = [...groupBy(frames, (one) => `${one.track} ${socketOf(one)}`).values()];
  return new Map(groups.flatMap((all) => all.map((step, at) => [step, { all, at }])));
});

export function framesAround(step: Step, session: Session) {
  const { all, at = 0 } = connections(session).get(step) ?? {};
  if (!all) return null;
  const from = Math.max(0, at - NEIGHBOURS);
  const shown = all.slice(from, at + NEIGHBOURS + 1).map((one) => {
    const { verb = "", text = "" } = frameOf(one) ?? {};
    const offsetMs = one.startMs + one.durationMs - (all[0] as Step).startMs;
    return { step: one.step, verb, offsetMs, text: one === step ? text : previewText(text) };
  });
  return { count: all.length, from, shown };
}
