import { type BestDelta, RecentValues } from "../../../exporters/format/recent-values.js";
import { type Previews, previewsOf, type SessionView, sessionView, stepTexts } from "../../inspect/session-view.js";
import { stepView } from "../../inspect/step-view.js";
import type { Session } from "../../session/session.js";
import { pageHtml } from "./page-html.js";

/** Everything that the page would otherwise fetch from the server about one session. */
export interface EmbeddedSession {
  view: SessionView;
  previews: Previews;
  texts: string[];
  /** The JSON of each step's view: whole, or as a delta on that of an earlier step, as sessions are stored. */
  steps: (string | BestDelta<number>)[];
}

/** One HTML file that shows a session, and opens from disk with no network. */
export async function staticPage(session: Session): Promise<string> {
  const steps: EmbeddedSession["steps"] = [];
  // Model calls have a cache of their own, so that a burst of tool calls does not evict the conversation.
  const [modelCalls, others] = [new RecentValues<number>(), new RecentValues<number>()];
  for (const step of session.steps) {
    const text = JSON.stringify(await stepView(step, session));
    const recent = step.kind === "model" ? modelCalls : others;
    const delta = recent.bestDelta(text);
    recent.add(text, step.step, delta);
    steps.push(delta ?? text);
  }
  const view = await sessionView(session);
  const previews = await previewsOf(session.steps, session);
  return pageHtml({ view, previews, texts: await stepTexts(session), steps } satisfies EmbeddedSession);
}
