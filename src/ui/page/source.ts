import { opLength } from "../../../exporters/format/delta.js";
import { DeltaExpander, type StoredValue } from "../../../exporters/format/delta-values.js";
import { findText, type Hit } from "../../inspect/find-text.js";
import type { Previews, SessionView } from "../../inspect/session-view.js";
import type { StepView } from "../../inspect/step-view.js";
import type { EmbeddedSession } from "../../operations/report/static-page.js";
import { ask } from "./server.js";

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

export function serverSource(id: string): SessionSource {
  return {
    id,
    live: true,
    view: (version) => ask("overview", { session: id, version }),
    previews: (steps) => ask("previews", { session: id, steps }),
    step: (step) => ask("step", { session: id, step }),
    find: (query) => ask("find", { session: id, query }),
  };
}

export function embeddedSource({ view, previews, texts, steps }: EmbeddedSession): SessionSource {
  const values: StoredValue[] = [];
  for (const packed of steps) {
    if (typeof packed === "string") {
      values.push(packed);
    } else {
      const length = packed.ops.reduce((sum, op) => sum + opLength(op), 0);
      values.push({ base: values[packed.base], ops: packed.ops, length });
    }
  }
  const expander = new DeltaExpander();
  return {
    id: view.diagnosis.id,
    live: false,
    view: async () => ({ ...view, version: "report" }),
    previews: async () => previews,
    find: async (query) => findText(texts, query),
    async step(step) {
      const value = values[step];
      if (value === undefined) throw new Error(`This session has no step ${step}.`);
      return JSON.parse(typeof value === "string" ? value : expander.expand(value));
    },
  };
}
