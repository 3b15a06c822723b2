import { RewindError } from "../base/errors.js";
import { parseJson } from "../base/json.js";
import { parseTime } from "../base/time-spec.js";
import { exitedBadly, type SessionSummary } from "../inspect/summary.js";
import type { Session } from "../session/session.js";
import type { Step } from "../session/step.js";
import { decodedResponseBody, readableBody, readResponse } from "../session/step-content.js";
import { attributeValues, isUsualKey } from "./attributes.js";
import type { Indexed } from "./summary-index.js";

export interface ListFilter {
  /** Only sessions that were active from then: an age (`2h`), `today`, `yesterday`, a date, or a date and time. */
  since?: string | Date;
  until?: string | Date;
  /** Tags or attributes, as `KEY=VALUE` texts or an object. All must hold. */
  where?: readonly string[] | Record<string, string | number | boolean>;
  /** Text in an input, a prompt, an answer, a tool call or an error, in any case. */
  grep?: string;
  /** Only sessions with a failed step, a failed exit or damage. */
  errors?: boolean;
  /** Only this many, the newest. */
  limit?: number;
}

/** Throws BAD_INPUT at once. The test opens a session only when its index entry cannot rule it out. */
export function sessionTest({ since, until, where = [], grep, errors }: ListFilter) {
  const from = since === undefined ? -Infinity : parseTime(since, "start");
  const to = until === undefined ? Infinity : parseTime(until, "end");
  const conditions = Array.isArray(where) ? where.map(parseCondition) : Object.entries(where);

  return async ({ summary, attributes }: Indexed, open: () => Promise<Session>): Promise<boolean> => {
    const startMs = Date.parse(summary.createdAt);
    if (startMs + summary.durationMs < from || startMs > to || (errors && !wentWrong(summary))) return false;
    const indexed = (key: string) => (Object.hasOwn(attributes, key) ? attributes[key] : undefined);
    const unmet = conditions.filter(([key, value]) => !indexed(key)?.includes(String(value)));
    if (unmet.some(([key]) => isUsualKey(key) || indexed(key))) return false;
    if (unmet.length === 0 && !grep) return true;
    const session = await open();
    const areMet = unmet.every(([key, value]) => attributeValues(session, key).includes(String(value)));
    return areMet && (!grep || holdsText(session, grep));
  };
}

function parseCondition(text: string): [key: string, value: string] {
  const [, key, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (key) return [key, value];
  throw new RewindError("BAD_INPUT", `A condition is KEY=VALUE, as in user.id=42, and this is "${text}".`);
}

function wentWrong(summary: SessionSummary): boolean {
  const { totals, integrity, stopped, thrown } = summary;
  return totals.errors > 0 || integrity === "altered" || exitedBadly(summary) || stopped !== null || thrown !== null;
}

function holdsText({ tracks, steps }: Session, text: string): boolean {
  const wanted = text.toLowerCase();
  const holds = (value: unknown): boolean => {
    if (value === undefined || value === null) return false;
    return typeof value === "object" ? Object.values(value).some(holds) : String(value).toLowerCase().includes(wanted);
  };
  const inFacts = tracks.some(({ facts }) => holds([parseJson(facts.input ?? ""), facts.tags, facts.thrown]));
  return inFacts || steps.some((step) => holds(contentOf(step)));
}

/** The content is parsed first, since raw bodies hold JSON escapes, and a stream splits words across its events. */
function contentOf(step: Step): unknown[] {
  const { name, failure, payload, rebuilt } = step;
  if (step.kind === "model") {
    const messages = [...(step.modelRequest()?.messages ?? []), ...(readResponse(step)?.messages ?? [])];
    return [name, failure, messages.flatMap(({ parts }) => parts.map(({ type: _, ...part }) => part))];
  }
  const bodies = payload ? [payload.requestBody(), decodedResponseBody(payload)].map(readableBody) : [];
  return [name, failure, payload?.http?.url, rebuilt?.tool, bodies.map((body) => parseJson(body) ?? body)];
}
