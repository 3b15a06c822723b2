import { opLength } from "../../../exporters/format/delta.js";
import { DeltaExpander, type StoredValue } from "../../../exporters/format/delta-values.js";
import { findText } from "../../inspect/find-text.js";
import type { EmbeddedSession } from "../../operations/report/static-page.js";
import type { SessionSource } from "./source.js";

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
