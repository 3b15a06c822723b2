import { setImmediate } from "node:timers/promises";
import type { Session } from "../session/session.js";
import { describeCall } from "../session/step.js";
import { fieldsOf } from "./diff/fields.js";

/** What each step adds to the run, for searching. Agents resend their history, which counts only the first time. */
export async function stepTexts({ steps }: Session): Promise<string[]> {
  const seen = new Set<string>();
  const texts: string[] = [];
  for (const step of steps) {
    const fresh = fieldsOf(step).filter(({ group, text }) => group !== "context" || !seen.has(text));
    for (const { text } of fresh) seen.add(text);
    texts.push([...fresh.map(({ text }) => text), describeCall(step)].join("\n"));
    // A long session takes seconds, in which the server must go on answering.
    await setImmediate();
  }
  return texts;
}
