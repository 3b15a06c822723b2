import type { Store } from "../../../exporters/stores/store.js";
import type { SessionDiff } from "../../inspect/diff/diff-sessions.js";
import { withDepths } from "../../inspect/family.js";
import { previewsOf, rowTexts } from "../../inspect/page/row-texts.js";
import { sessionView, spanKeys } from "../../inspect/page/session-view.js";
import { runTree } from "../../inspect/run-tree.js";
import { summarize } from "../../inspect/summary.js";
import type { Session } from "../../session/session.js";
import { pageHtml } from "../page/page-html.js";
import { agentIn, checkupOf, filesOf, healthOf, turnViewsOf } from "../page/session-answers.js";
import { packRows, Texts } from "./packed-rows.js";

/** A fork in a report, and how it differs from its parent. */
export interface ReportedFork {
  session: Session;
  diff: SessionDiff;
}

/** Everything that the page would otherwise fetch from the server. The report's own session is the first. */
export type Embedded = Awaited<ReturnType<typeof embed>>;
export type EmbeddedSession = Embedded["sessions"][number];

/** One HTML file that shows a session and its forks, and opens from disk with no network. */
export async function staticPage(
  session: Session,
  forks: ReportedFork[],
  leftOut: number,
  store: Store,
): Promise<string> {
  return pageHtml(await embed(session, forks, leftOut, store));
}

async function embed(root: Session, forks: ReportedFork[], leftOut: number, store: Store) {
  // A report is made to be shared, so it holds no path of this machine.
  const pathless = <Summary>(summary: Summary) => ({ ...summary, path: "" });
  const texts = new Texts();
  const sessions = [await embedSession([root], store, texts)];
  for (const { session } of forks) sessions.push(await embedSession([session, root], store, texts));
  return {
    sessions,
    texts: texts.packed,
    family: withDepths([await summarize(root), ...forks.map(({ diff }) => diff.b)].map(pathless)),
    diffs: forks.map(({ diff }) => ({ ...diff, a: pathless(diff.a), b: pathless(diff.b) })),
    leftOut,
  };
}

async function embedSession(lineage: [Session, ...Session[]], store: Store, texts: Texts) {
  const [session] = lineage;
  const items = [...session.steps, ...runTree(session).groups];
  return {
    /** By the names of the operations. */
    answers: {
      overview: { ...sessionView(session), version: "report", isPartial: false },
      checkup: await checkupOf(session, store),
      health: await healthOf(session),
      turns: await turnViewsOf(session),
      files: { ...filesOf(session), read: [] },
      agent: { ...agentIn(lineage), folder: null },
      previews: await previewsOf(items, session),
    },
    texts: await rowTexts(session),
    spans: items.map(spanKeys(session).keyOf),
    rows: await packRows(items, session, texts),
  };
}
