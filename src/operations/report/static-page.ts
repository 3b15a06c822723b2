import { type BestDelta, RecentValues } from "../../../exporters/format/recent-values.js";
import type { RowText } from "../../inspect/find-text.js";
import { groupDetail } from "../../inspect/group-detail.js";
import { isGroup } from "../../inspect/groups.js";
import { runTree } from "../../inspect/run-tree.js";
import { type Previews, previewsOf, rowTexts, type SessionView, sessionView } from "../../inspect/session-view.js";
import { stepView } from "../../inspect/step-view.js";
import type { Session } from "../../session/session.js";
import { pageHtml } from "./page-html.js";

/** Everything that the page would otherwise fetch from the server about one session. */
export interface EmbeddedSession {
  view: SessionView;
  previews: Previews;
  texts: RowText[];
  /** The JSON of each step's view and then of each group's: whole, or as a delta on an earlier one, as sessions are stored. */
  details: (string | BestDelta<number>)[];
}

/** One HTML file that shows a session, and opens from disk with no network. */
export async function staticPage(session: Session): Promise<string> {
  const items = [...session.steps, ...runTree(session).groups];
  const details: EmbeddedSession["details"] = [];
  // Model calls have a cache of their own, so that a burst of tool calls does not evict the conversation.
  const [modelCalls, others] = [new RecentValues<number>(), new RecentValues<number>()];
  for (const item of items) {
    const text = JSON.stringify(isGroup(item) ? groupDetail(session, item.id) : await stepView(item, session));
    const recent = item.kind === "model" ? modelCalls : others;
    const delta = recent.bestDelta(text);
    recent.add(text, details.length, delta);
    details.push(delta ?? text);
  }
  const view = await sessionView(session);
  const previews = await previewsOf(items, session);
  return pageHtml({ view, previews, texts: await rowTexts(session), details } satisfies EmbeddedSession);
}
