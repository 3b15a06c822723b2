/** What the web page asks about sessions: small pieces, so that a long session opens quickly and can be watched. */

import * as z from "zod";
import { RewindError } from "../../base/errors.js";
import { lineageOf } from "../../catalog/forks.js";
import { listSessions } from "../../catalog/listing.js";
import { familyOf, withDepths } from "../../inspect/family.js";
import { FINDING_KINDS } from "../../inspect/findings/detect.js";
import { findText } from "../../inspect/page/find-text.js";
import { previewsOf, rowTexts } from "../../inspect/page/row-texts.js";
import { sessionView, spanKeys } from "../../inspect/page/session-view.js";
import { rowView } from "../../inspect/page/step-view.js";
import { runStateOf } from "../../inspect/run-state.js";
import { VENDORS } from "../../providers/registry.js";
import type { Session } from "../../session/session.js";
import { sessionInput } from "../inputs.js";
import { listInput } from "../list.js";
import { defineOperation, type Operation, type OperationContext } from "../operation.js";
import { agentIn, checkupOf, filesOf, healthOf, turnViewsOf } from "./session-answers.js";
import { cacheOf } from "./session-cache.js";

/** A search for text opens each session, so it stops at this many matches for each tree that is asked for. */
const MATCHES_PER_TREE = 10;

/** The limit counts trees, since an experiment's forks would else take every place and leave their parents out. */
export const sessionTree = defineOperation({
  name: "sessionTree",
  summary: "List sessions with their findings and their depth in the tree of forks, and those that cannot be read",
  effects: "reads",
  input: listInput,
  async run({ limit: trees = Infinity, ...filter }, { store }) {
    const limit = filter.grep ? trees * MATCHES_PER_TREE : Infinity;
    const options = { findings: true, grepsIds: true };
    const { sessions, findings, unreadable } = await listSessions(store, { ...filter, limit }, options);
    const all = withDepths(sessions);
    const end = all.flatMap(({ depth }, index) => (depth === 0 ? index : []))[trees];
    const branches = all.slice(0, end).map((one) => ({ ...one, findings: findings.get(one.session.id) ?? [] }));
    return { store: store.location, branches, hasMore: end !== undefined || all.length === limit, unreadable };
  },
});

export const choices = defineOperation({
  name: "choices",
  summary: "List the kinds of finding, and the vendors that a fork's call can be sent to",
  effects: "reads",
  input: z.object({}),
  run: async () => ({ findingKinds: FINDING_KINDS, vendors: VENDORS.map(({ name }) => name) }),
});

export const family = defineOperation({
  name: "family",
  summary: "List the whole tree of forks that a session is in",
  effects: "reads",
  input: sessionInput,
  run: async ({ session }, { store }) => familyOf(session, (await listSessions(store)).sessions),
});

export const overview = defineOperation({
  name: "overview",
  summary: "Give a session's state and a row for each step and group, or null if the given version is still current",
  effects: "reads",
  input: sessionInput.extend({ version: z.string().optional(), mayBePartial: z.boolean().optional() }),
  async run(input, context) {
    const beginning = input.mayBePartial && (await cacheOf(context).beginning(input.session));
    if (beginning) return { ...sessionView(beginning), version: "partial", span: undefined, isPartial: true };
    const { session, version: stored } = await cacheOf(context).current(input.session);
    const version = `${stored} ${runStateOf(session)}`;
    if (version === input.version) return null;
    const items = input.session === session.id ? [] : [...spanKeys(session).items];
    /** For a session that was named by a trace: where that trace begins. */
    const span = items.find(([, item]) => item.span.traceId === input.session.toLowerCase())?.[0];
    return { ...sessionView(session), version, span, isPartial: false };
  },
});

/** An operation on a session as `overview` last read it. Only one that is about single steps may get a mere beginning. */
function onLastRead<Input extends { session: string }, Result>(
  name: string,
  summary: string,
  input: Operation<Input, Result>["input"],
  answer: (session: Session, input: Input, context: OperationContext) => Result | Promise<Result>,
  read: "lastRead" | "lastShown" = "lastRead",
) {
  const run = async (given: Input, context: OperationContext) =>
    answer(await cacheOf(context)[read](given.session), given, context);
  return defineOperation<Input, Result>({ name, summary, effects: "reads", input, run });
}

export const checkup = onLastRead(
  "checkup",
  "Give the totals and the findings",
  sessionInput,
  (session, _, { store }) => checkupOf(session, store),
);
export const health = onLastRead("health", "Give what doctor says", sessionInput, healthOf);
export const turns = onLastRead("turns", "Give the conversation", sessionInput, turnViewsOf);
export const files = onLastRead("files", "Give the files that were changed or read", sessionInput, filesOf);

export const agent = onLastRead("agent", "Say how the agent is started", sessionInput, async (session, _, context) => {
  const cache = cacheOf(context);
  return agentIn(await lineageOf(session, (id) => cache.lastRead(id).catch(() => undefined)));
});

export const previews = onLastRead(
  "previews",
  "Give one line of text for each of some steps and groups",
  sessionInput.extend({ spans: z.array(z.string()) }),
  (session, { spans }) =>
    previewsOf(
      spans.flatMap((span) => spanKeys(session).items.get(span) ?? []),
      session,
    ),
  "lastShown",
);

export const row = onLastRead(
  "row",
  "Give one step or group",
  sessionInput.extend({ span: z.string() }),
  (session, { span }) => {
    const item = spanKeys(session).items.get(span);
    if (item) return rowView(item, session);
    throw new RewindError("STEP_NOT_FOUND", `Session "${session.id}" has no step with the span ${span}.`);
  },
  "lastShown",
);

export const find = onLastRead(
  "find",
  "Find the steps and groups that brought some text into a session",
  sessionInput.extend({ query: z.string().max(1000) }),
  async (session, { query }) => findText(await rowTexts(session), query),
);
