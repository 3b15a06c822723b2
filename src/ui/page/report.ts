/** A report has its sessions inside the page, and answers from them what a server would. */
import { DeltaExpander, type StoredValue } from "../../../exporters/format/delta-values.js";
import { PROGRAM } from "../../base/command-line.js";
import { findText } from "../../inspect/page/find-text.js";
import type { PackedRow } from "../../operations/report/packed-rows.js";
import type { Embedded, EmbeddedSession } from "../../operations/report/static-page.js";

const text = document.getElementById("embedded")?.textContent;
export const report: Embedded | undefined = text ? JSON.parse(text) : undefined;

const expander = new DeltaExpander();
const values: StoredValue[] = [];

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
  const row = session.rows[session.spans.indexOf(span)];
  const view = row && JSON.parse(textAt(row.view));
  if (row?.body !== undefined) view.step.request.body = textAt(row.body);
  if (row?.messages) view.step.request.messages = messagesOf(row, session).map((index) => JSON.parse(textAt(index)));
  return view;
}

/** Goes back through the rows that this one continues, for as long as it lacks some of its messages. */
function messagesOf(last: PackedRow, { rows }: EmbeddedSession): number[] {
  const indexes: number[] = [];
  let [first, end] = [0, Infinity];
  for (let row = last.messages; row && first < end; row = rows[row.base]?.messages) {
    const [from, to] = row.range;
    for (const [at, text] of row.own.entries()) {
      const index = at < from ? at : at + to - from;
      if (index >= first && index < end) indexes[index] = text;
    }
    [first, end] = [Math.max(first, from), Math.min(end, to)];
  }
  return indexes;
}

function textAt(index: number): string {
  for (const packed of report?.texts.slice(values.length, index + 1) ?? []) {
    values.push(typeof packed === "string" ? packed : { ...packed, base: values[packed.base] });
  }
  const value = values[index] ?? "";
  return typeof value === "string" ? value : expander.expand(value);
}
