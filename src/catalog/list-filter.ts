import { locatePlaceholders } from "../../exporters/redaction/placeholder.js";
import { PRESET_NAMES } from "../../exporters/redaction/presets.js";
import { Redactor } from "../../exporters/redaction/redactor.js";
import { NO_RULES } from "../../exporters/redaction/rules.js";
import { haveSameKey, tagOf } from "../../exporters/redaction/tags.js";
import type { StoredSpan } from "../../exporters/span.js";
import { RewindError } from "../base/errors.js";
import { parseJson } from "../base/json.js";
import { parseTime } from "../base/time-spec.js";
import { searchableText } from "../inspect/group-detail.js";
import { runTree } from "../inspect/run-tree.js";
import { exitedBadly, type SessionSummary } from "../inspect/summary.js";
import { stepAbridger } from "../session/abridged-steps.js";
import type { Session } from "../session/session.js";
import type { Step } from "../session/step.js";
import { decodedResponseBody, readableBody, readResponse } from "../session/step-content.js";
import { attributeValues, isUsualKey, spellingsOf } from "./attributes.js";
import type { SortKey } from "./list-order.js";
import type { Indexed } from "./summary-index.js";

export interface ListFilter {
  /** Only sessions that were active from then: an age (`2h`), `today`, `yesterday`, a date, or a date and time. */
  since?: string | Date;
  until?: string | Date;
  /** Tags or attributes, as `KEY=VALUE` texts or an object. All must hold. `KEY~=TEXT` takes a part, in any case. */
  where?: readonly string[] | Record<string, string | number | boolean>;
  /** Text in an input, a prompt, an answer, a tool call, a retrieved document or an error, in any case. */
  grep?: string;
  /** Only sessions with a failed step or group, a failed exit or damage. */
  errors?: boolean;
  /** Only sessions with this kind of finding, such as `loop`, or in the `triage` group of this id. Never forks. */
  finding?: string;
  /** Only sessions with at least this many steps. */
  minSteps?: number;
  /** The order, with the newest or the largest first. The default is `time`, which puts forks under their parents. */
  sort?: SortKey;
  /** Only this many, the first in that order. */
  limit?: number;
}

/** What an index can look up: when sessions were active, and the values that their attributes must have. */
export interface Bounds {
  from: number;
  to: number;
  equal: [key: string, value: string][];
}

/** Where a session's index entry cannot tell, it is the test to make on the open session. */
export type Verdict = boolean | ((session: Session) => boolean);

/**
 * Throws BAD_INPUT at once. `onUnknown` is told of a hidden value that cannot be compared. With `grepsIds`, a part of an
 * id counts as text, which would be too wide a choice for a command that deletes or pays.
 */
export function sessionTest(filter: ListFilter, onUnknown: () => void, grepsIds = false) {
  const { since, until, where = [], grep, errors, minSteps = 0 } = filter;
  const from = since === undefined ? -Infinity : parseTime(since, "start");
  const to = until === undefined ? Infinity : parseTime(until, "end");
  const conditions = conditionsOf(where, onUnknown);
  const equal: Bounds["equal"] = conditions.flatMap(({ key, whole }) => (whole === undefined ? [] : [[key, whole]]));
  const test = ({ summary, attributes }: Indexed): Verdict => {
    const startMs = Date.parse(summary.createdAt);
    if (startMs + summary.durationMs < from || startMs > to || (errors && !wentWrong(summary))) return false;
    if (summary.stepCount < minSteps) return false;
    const indexed = (key: string) => (Object.hasOwn(attributes, key) ? attributes[key] : undefined);
    const unmet = conditions.filter(({ key, isMet }) => !isMet(indexed(key) ?? []));
    if (unmet.some(({ key }) => isUsualKey(key) || indexed(key))) return false;
    if (unmet.length === 0 && !grep) return true;
    return (session) =>
      unmet.every(({ key, isMet }) => isMet(attributeValues(session, key))) &&
      (!grep || (grepsIds && holdsId(session, grep)) || holdsText(session, grep));
  };
  return { test, bounds: { from, to, equal } satisfies Bounds };
}

/** For the spans of a trace that is in no session. Only a filter that goes by attributes alone can choose them. */
export function strayTest({ where = [], ...others }: ListFilter): (spans: StoredSpan[]) => boolean {
  const conditions = Object.values(others).some(Boolean) ? [] : conditionsOf(where, () => {});
  return (spans) =>
    conditions.length > 0 &&
    conditions.every(({ key, isMet }) => isMet(attributeValues({ spans }, ...spellingsOf(key))));
}

/** `whole` is the value, unless only a part of it is given. */
type Condition = { key: string; whole?: string; isMet(stored: string[]): boolean };

function conditionsOf(where: NonNullable<ListFilter["where"]>, onUnknown: () => void): Condition[] {
  const equal = (key: string, whole: string) => ({ key, whole, isMet: valueTest(whole, onUnknown) });
  if (!Array.isArray(where)) return Object.entries(where).map(([key, value]) => equal(key, String(value)));
  return where.map((text) => {
    const [, key, isPart, value = ""] = /^([^=]*?[^=\s])\s*(~?)=\s*(.*)$/s.exec(text.trim()) ?? [];
    if (!key) throw new RewindError("BAD_INPUT", `A condition is KEY=VALUE, as in user.id=42, and this is "${text}".`);
    // An unset shell variable must not choose every session for `delete`.
    if (isPart && !value) throw new RewindError("BAD_INPUT", `Give a part of the value after "${text.trim()}".`);
    const holdsPart = (stored: string[]) => stored.some((one) => one.toLowerCase().includes(value.toLowerCase()));
    return isPart ? { key, isMet: holdsPart } : equal(key, value);
  });
}

/** Whether some stored values hold the wanted one. A value that was redacted is known by its tag. */
function valueTest(wanted: string, onUnknown: () => void): (stored: string[]) => boolean {
  const redactor = new Redactor({ ...NO_RULES, presets: PRESET_NAMES }, {});
  redactor.isForStoring = false;
  const values = redactor.comparison();
  const isSame = (value: string, form: string) => values.attempt(() => values.agree(value, form))?.guesses.length === 0;
  return (stored) => {
    if (stored.some((value) => value.trim() === wanted.trim())) return true;
    const hidden = stored.filter((value) => locatePlaceholders(value).some(({ tag }) => tag));
    // Making a tag settles this process's key, which may not exist until something has been hidden.
    if (hidden.length === 0) return false;
    const forms = [wanted, redactor.text(wanted)];
    if (hidden.some((value) => forms.some((form) => isSame(value, form)))) return true;
    if (hidden.flatMap(locatePlaceholders).some(({ tag }) => tag && !haveSameKey(tag, tagOf(wanted, false))))
      onUnknown();
    return false;
  };
}

function wentWrong(summary: SessionSummary): boolean {
  const { totals, state, thrown } = summary;
  return (
    totals.errors > 0 || ["damaged", "killed", "stopped"].includes(state) || exitedBadly(summary) || thrown !== null
  );
}

/** The ids of traces and spans are random digits, so they count only when whole. */
function holdsId({ id, spans }: Session, text: string): boolean {
  const wanted = text.trim().toLowerCase();
  return (
    id.toLowerCase().includes(wanted) || spans.some(({ traceId, spanId }) => wanted === traceId || wanted === spanId)
  );
}

function holdsText(session: Session, text: string): boolean {
  const { tracks, steps } = session;
  const wanted = text.toLowerCase();
  const holds = (value: unknown): boolean => {
    if (value === undefined || value === null) return false;
    return typeof value === "object" ? Object.values(value).some(holds) : String(value).toLowerCase().includes(wanted);
  };
  const inFacts = tracks.some(({ facts }) =>
    holds([parseJson(facts.input ?? ""), facts.answer, facts.tags, facts.thrown]),
  );
  const inGroups = runTree(session).groups.some((group) => holds(searchableText(group)));
  const abridge = stepAbridger();
  return inFacts || inGroups || steps.some((step) => holds(contentOf(abridge(step))));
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
