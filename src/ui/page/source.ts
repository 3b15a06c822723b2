import { opLength } from "../../../exporters/format/delta.js";
import { DeltaExpander, type StoredValue } from "../../../exporters/format/delta-values.js";
import { findText, type Hit } from "../../inspect/find-text.js";
import type { GroupDetail } from "../../inspect/group-detail.js";
import type { RowId } from "../../inspect/row-id.js";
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
  previews(ids: RowId[]): Promise<Previews>;
  step(step: number): Promise<StepView>;
  group(id: string): Promise<GroupDetail>;
  find(query: string): Promise<Hit[]>;
}

export function serverSource(id: string): SessionSource {
  return {
    id,
    live: true,
    view: (version) => ask("overview", { session: id, version }),
    previews: (ids) => ask("previews", { session: id, ids }),
    step: (step) => ask("step", { session: id, step }),
    group: (group) => ask("group", { session: id, group }),
    find: (query) => ask("find", { session: id, query }),
  };
}

export function embeddedSource({ view, previews, texts, details }: EmbeddedSession): SessionSource {
  const values: StoredValue[] = [];
  for (const packed of details) {
    if (typeof packed === "string") {
      values.push(packed);
    } else {
      const length = packed.ops.reduce((sum, op) => sum + opLength(op), 0);
      values.push({ base: values[packed.base], ops: packed.ops, length });
    }
  }
  const expander = new DeltaExpander();
  const detailOf = (name: string, value: StoredValue | undefined) => {
    if (value === undefined) throw new Error(`This session has no ${name}.`);
    return JSON.parse(typeof value === "string" ? value : expander.expand(value));
  };
  const ofGroups = values.splice(view.diagnosis.stepCount);
  return {
    id: view.diagnosis.id,
    live: false,
    view: async () => ({ ...view, version: "report" }),
    previews: async () => previews,
    find: async (query) => findText(texts, query),
    step: async (step) => detailOf(`step ${step}`, values[step]),
    group: async (id) => detailOf(`group ${id}`, ofGroups[Number(id.slice(1))]),
  };
}
