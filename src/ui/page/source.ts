import type { Hit } from "../../inspect/find-text.js";
import type { Previews, SessionView } from "../../inspect/session-view.js";
import type { StepView } from "../../inspect/step-view.js";

export type VersionedView = SessionView & { version: string };

/** Where the session view gets one session: from the server, or from the data inside a report. */
export interface SessionSource {
  id: string;
  /** Set when there is a server, and so a store that changes, other sessions, and forking. */
  live: boolean;
  /** Null when `version` is still the current one. */
  view(version?: string): Promise<VersionedView | null>;
  previews(steps: number[]): Promise<Previews>;
  step(step: number): Promise<StepView>;
  find(query: string): Promise<Hit[]>;
}
