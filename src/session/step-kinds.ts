/** Every kind of step, and how it is treated. Code asks this table, and keeps no list of kinds of its own. */

export interface KindRules {
  /**
   * What a call does after the fork step. `live`: it is made again. `reuse`: it gets the parent's answer if the parent
   * made the same call, and else is made. `tool-miss`: the same, but it has effects, so a new one follows the policy.
   */
  afterFork: "live" | "reuse" | "tool-miss";
  /** The edit that replaces its answer in a fork. */
  answerEdit?: "response" | "toolResult" | "input";
  /** Whether a provider charges tokens for it. */
  billed?: true;
  /** Whether third-party instrumentations report such calls too, so that their spans may duplicate ours. */
  instrumented?: true;
  /** Whether it is a value from the clock, a random source or the environment. */
  entropy?: true;
}

const RULES = {
  model: { afterFork: "live", answerEdit: "response", billed: true, instrumented: true },
  embedding: { afterFork: "reuse", billed: true, instrumented: true },
  tool: { afterFork: "tool-miss", answerEdit: "toolResult", instrumented: true },
  http: { afterFork: "tool-miss", answerEdit: "toolResult", instrumented: true },
  process: { afterFork: "tool-miss", answerEdit: "toolResult" },
  db: { afterFork: "tool-miss" },
  websocket: { afterFork: "tool-miss" },
  file: { afterFork: "tool-miss" },
  approval: { afterFork: "tool-miss" },
  clock: { afterFork: "reuse", entropy: true },
  random: { afterFork: "reuse", entropy: true },
  uuid: { afterFork: "reuse", entropy: true },
  env: { afterFork: "reuse", entropy: true },
  input: { afterFork: "reuse", answerEdit: "input" },
  error: { afterFork: "reuse" },
  note: { afterFork: "live" },
} satisfies Record<string, KindRules>;

export type StepKind = keyof typeof RULES;
export const KINDS: Record<StepKind, KindRules> = RULES;
export const STEP_KINDS = Object.keys(KINDS) as StepKind[];

type KindsWith<Rule> = { [Kind in StepKind]: (typeof RULES)[Kind] extends Rule ? Kind : never }[StepKind];
export type EntropyKind = KindsWith<{ entropy: true }>;
export const ENTROPY_KINDS = STEP_KINDS.filter((kind): kind is EntropyKind => KINDS[kind].entropy === true);

/** The kinds of our own spans that are not steps: a track's markers, and the span around a loop. */
const NOT_STEPS = ["start", "journal", "end", "group"];

/** Whether this version can read a span with this `rewind.kind`. A newer recorder may write other kinds. */
export function isKnownKind(kind: string): boolean {
  return Object.hasOwn(KINDS, kind) || NOT_STEPS.includes(kind);
}

/** A model call or an embedding. */
export function isModelCall({ kind }: { kind: StepKind }): boolean {
  return KINDS[kind].billed === true;
}
