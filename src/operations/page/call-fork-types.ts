/** What the page knows of `call-forks.ts`, whose engine uses Node's `fetch` and cannot be checked with a browser's types. */
import type { StepDiff } from "../../inspect/diff/diff-steps.js";
import type { Step } from "../../session/step.js";
import type { Operation } from "../operation.js";

export interface ForkDraft {
  system?: string;
  model?: string;
  provider?: string;
  appendUser?: string;
  setMessage?: { index: number; block?: number; text: string }[];
}

export interface CallFork {
  id: string;
  edits: ForkDraft;
  isRunning: boolean;
  /** While it runs: for how long, and what a streamed answer has said so far. */
  elapsedMs?: number;
  text?: string;
  warnings: string[];
  /** Set when no session was saved. */
  error?: { message: string; next?: string };
  result?: { id: string; compared?: StepDiff; adjustments: Adjustments };
}

export type Adjustments = NonNullable<Step["adjustments"]>;
type Call = { session: string; span: string };

export type CallForkOperations = {
  previewFork: Operation<Call & { edits: ForkDraft }, { adjustments: Adjustments; placeholders: string[] }>;
  lastFork: Operation<Call, CallFork | null>;
  /** `after` is the last fork that the sender has seen. With a later one, nothing is sent, so that none is paid twice. */
  startFork: Operation<Call & { edits: ForkDraft; after: string | null }, null>;
  cancelFork: Operation<Call, null>;
};
