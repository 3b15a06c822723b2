/** A report has its sessions inside the page, and answers from them what a server would. */
import { opLength } from "../../../exporters/format/delta.js";
import { DeltaExpander, type StoredValue } from "../../../exporters/format/delta-values.js";
import { PROGRAM } from "../../base/command-line.js";
import { findText } from "../../inspect/find-text.js";
import type { Embedded, EmbeddedSession } from "../../operations/report/static-page.js";

const text = document.getElementById("embedded")?.textContent;
export const report: Embedded | undefined = text ? JSON.parse(text) : undefined;

const expander = new DeltaExpander();
const details = new Map<EmbeddedSession, StoredValue[]>();

export function sessionInReport(id: string | undefined): EmbeddedSession | undefined {
  return report?.sessions.find(({ answers }) => answers.overview.session.id === id);
}

export function answerFromReport({ family, diffs }: Embedded, name: string, input: Record<string, string>): unknown {
  if (name === "about") return { invocation: { program: PROGRAM }, location: "", isReadOnly: true };
  if (name === "family") return family;
  const session = sessionInReport(input.session);
  const answer =
    name === "diff"
      ? diffs.find(({ a, b }) => a.id === input.session && b.id === input.other)
      : session && answerOf(session, name, input);
  if (answer === undefined) throw new Error("The report does not hold that.");
  return answer;
}

function answerOf(session: EmbeddedSession, name: string, { query = "", span = "" }: Record<string, string>): unknown {
  if (name === "find") return findText(session.texts, query);
  if (name !== "row") return Reflect.get(session.answers, name);
  const value = valuesOf(session)[session.spans.indexOf(span)];
  return value && JSON.parse(typeof value === "string" ? value : expander.expand(value));
}

function valuesOf(session: EmbeddedSession): StoredValue[] {
  const values = details.get(session) ?? [];
  details.set(session, values);
  for (const packed of session.details.slice(values.length)) {
    if (typeof packed === "string") {
      values.push(packed);
    } else {
      const length = packed.ops.reduce((sum, op) => sum + opLength(op), 0);
      values.push({ base: values[packed.base], ops: packed.ops, length });
    }
  }
  return values;
}
