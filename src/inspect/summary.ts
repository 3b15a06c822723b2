import type { Integrity } from "../../exporters/format/session-reader.js";
import type { Exit, Parent } from "../session/facts.js";
import type { Fidelity, Session } from "../session/session.js";
import { isModelCall } from "../session/step-kinds.js";
import { type RunState, runStateOf } from "./run-state.js";
import { extentOf, runTree } from "./run-tree.js";
import { type Totals, totalsOf } from "./totals.js";

/** What `list` gives for each session. */
export interface SessionSummary {
  id: string;
  parent: Parent | null;
  state: RunState;
  sealed: boolean;
  fidelity: Fidelity;
  spans: number;
  totals: Totals;
  stepCount: number;
  integrity: Integrity["state"];
  createdAt: string;
  durationMs: number;
  models: string[];
  command: string[] | null;
  exit: Exit | null;
  /** Why the run was stopped before the agent had finished. */
  stopped: string | null;
  /** The message of the first error that its function threw. */
  thrown: string | null;
  tags: Record<string, string>;
  path: string;
}

/** What is known of a session without pricing its calls. It has no path, since a report is made to be shared. */
export type SessionOutline = Omit<SessionSummary, "totals" | "path">;

export async function summarize(session: Session): Promise<SessionSummary> {
  const totals = await totalsOf(session.steps, runTree(session).groups);
  return { ...outlineOf(session), totals, path: session.location };
}

export function outlineOf(session: Session): SessionOutline {
  const { id, facts, fidelity, integrity, steps } = session;
  return {
    id,
    parent: facts.parent ?? null,
    state: runStateOf(session),
    sealed: integrity.state === "intact",
    fidelity,
    spans: session.spans.length,
    stepCount: steps.length,
    integrity: integrity.state,
    createdAt: session.createdAt,
    durationMs: Math.round(extentOf(session).durationMs),
    models: [...new Set(steps.filter(isModelCall).map(({ name }) => name))],
    command: facts.command ?? null,
    exit: facts.exit ?? null,
    stopped: facts.stopped ?? null,
    thrown: facts.thrown ?? null,
    tags: facts.tags ?? {},
  };
}

export function exitedBadly({ exit }: Pick<SessionSummary, "exit">): boolean {
  return exit !== null && (exit.signal !== null || (exit.code ?? 0) !== 0);
}

export function describeEnding({ code, signal }: Exit): string {
  return `The agent ended with ${signal ?? `exit code ${code}`}.`;
}
