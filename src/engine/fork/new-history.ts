/**
 * A server loads a conversation's history at each turn, by a tool or a query. In a fork the parent answers that call, with
 * the parent's own answers in it. This puts the fork's in their place.
 */
import { bodyOf } from "../../../exporters/body.js";
import { asObject, parseJson } from "../../base/json.js";
import { toolCallsOf } from "../../providers/messages.js";
import type { ModelResponse } from "../../providers/provider.js";
import { headerValue, responseBytes } from "../../session/exact-step.js";
import type { Step } from "../../session/step.js";
import { readResponse } from "../../session/step-content.js";
import { KINDS } from "../../session/step-kinds.js";
import type { Track } from "../../session/tracks.js";
import type { Call, CallResult } from "../call.js";

/** Stored JSON may be a string inside other JSON, which may be one too. */
const NESTINGS = [0, 1, 2];
/** A shorter answer may be in any text by chance. */
const MIN_QUOTED = 20;

export class NewHistory {
  /** The JSON of a part of the parent's history, and of what the fork has in each place where that stood, in order. */
  private readonly replacements = new Map<string, string[]>();
  private steps: readonly Step[] = [];
  private parentAnswers: string[] | undefined;
  private latest: { old: string; now: string } | undefined;

  beginTrack(track: Track | undefined): void {
    this.steps = track?.steps.filter(({ within }) => within === undefined) ?? [];
    this.parentAnswers = undefined;
    this.latest = undefined;
  }

  /** The answers of a turn are paired with the parent's in their order. */
  noteResult({ model }: Call, { head, body }: CallResult): void {
    if (!model || !head || !body) return;
    const now = finalText(model.api.parseResponse(responseBytes({ head: () => head, responseBody: () => body })));
    if (!now) return;
    this.parentAnswers ??= this.steps.map((step) => finalText(readResponse(step))).filter(Boolean);
    const old = this.parentAnswers.shift();
    if (old === undefined) return;
    this.latest = { old, now };
    const key = JSON.stringify(old);
    this.replacements.set(key, [...(this.replacements.get(key) ?? []), JSON.stringify(now)]);
  }

  /** A call that saves the new answer shows all that has changed with it, such as the tool calls that led there. */
  noteNewCall({ name, body }: Call): void {
    const { old, now } = this.latest ?? {};
    if (old === undefined || now === undefined || !holds(body.data, now)) return;
    const requests = this.steps.flatMap((step) => (step.name === name ? (step.payload?.requestBody().data ?? []) : []));
    const pair = (before: unknown, after: unknown) => {
      const [was = "", is = ""] = [before, after].map((value) => JSON.stringify(value));
      if (before === old || !holds(was, old) || !holds(is, now)) return;
      this.replacements.set(was, [is]);
      if (typeof before !== "object" || typeof after !== "object") return;
      for (const [key, item] of Object.entries(before as object)) pair(item, asMembers(after)[key]);
    };
    pair(parseJson(requests.findLast((request) => holds(request, old)) ?? ""), parseJson(body.data));
  }

  /** `step` with the fork's history in its answer. Nothing if that holds none of the parent's. */
  rewrite(step: Step): Step | undefined {
    const { payload, kind } = step;
    const head = payload?.head();
    const isEncoded = headerValue(head?.headers ?? [], "content-encoding") !== undefined;
    if (!payload || !mayLoadHistory(kind)) return undefined;
    const stored = isEncoded ? bodyOf(responseBytes(payload)) : payload.responseBody();
    const text = stored.encoding === "utf8" ? this.replaced(stored.data) : stored.data;
    if (text === stored.data) return undefined;
    const headers = head?.headers.filter(([name]) => !/^content-(length|encoding)$/i.test(name)) ?? [];
    const answer = { head: () => head && { ...head, headers }, responseBody: () => bodyOf(text), chunks: () => [] };
    return { ...step, payload: { ...payload, ...answer } };
  }

  /** Whether an answer that the fork has replaced is still in `step`'s result, inside other text, as in a transcript. */
  isStale({ payload, kind }: Step): boolean {
    if (!payload || !mayLoadHistory(kind)) return false;
    const outdated = [...this.replacements].flatMap(([json, now]) => {
      const old = json.startsWith('"') ? JSON.parse(json).trim() : "";
      return old.length >= MIN_QUOTED && !now.some((one) => holds(one, old)) ? [old] : [];
    });
    const text = outdated.length > 0 ? bodyOf(responseBytes(payload)).data : "";
    return outdated.some((old) => text.includes(old) || holds(text, old));
  }

  /** The longest parts are replaced first, and what has been put in is not looked at again. */
  private replaced(text: string): string {
    const pairs = [...this.replacements].flatMap(([old, now]) =>
      NESTINGS.map((depth) => ({ old: nested(old, depth), now: now.map((one) => nested(one, depth)) })),
    );
    const found = pairs.filter(({ old }) => text.includes(old)).sort((a, b) => b.old.length - a.old.length);
    const replaceFrom = (piece: string, index: number): string => {
      const { old, now } = found[index] ?? {};
      if (old === undefined || !now) return piece;
      const [first = "", ...rest] = piece.split(old).map((between) => replaceFrom(between, index + 1));
      // A history that is cut short keeps its latest answers.
      return first + rest.map((between, at) => (now.at(at - rest.length) ?? now[0]) + between).join("");
    };
    return replaceFrom(text, 0);
  }
}

function mayLoadHistory(kind: Step["kind"]): boolean {
  return KINDS[kind].afterFork === "tool-miss" && kind !== "process";
}

/** The text of an answer that asks for no tool. */
function finalText(response: ModelResponse | undefined): string {
  const [message] = response?.messages ?? [];
  if (!message || toolCallsOf(message).length > 0) return "";
  return message.parts.map((part) => (part.type === "text" ? part.content : "")).join("");
}

function nested(json: string, depth: number): string {
  return depth === 0 ? json : nested(JSON.stringify(json).slice(1, -1), depth - 1);
}

function holds(json: string, text: string): boolean {
  return NESTINGS.some((depth) => json.includes(nested(text, depth + 1)));
}

function asMembers(value: unknown): Record<string, unknown> {
  return Array.isArray(value) ? { ...(value as object) } : asObject(value);
}
