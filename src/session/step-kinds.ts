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
}

const RULES = {
  model: { afterFork: "live", answerEdit: "response", billed: true },
  embedding: { afterFork: "reuse", billed: true },
  tool: { afterFork: "tool-miss", answerEdit: "toolResult" },
  http: { afterFork: "tool-miss", answerEdit: "toolResult" },
  file: { afterFork: "tool-miss" },
  approval: { afterFork: "tool-miss" },
  clock: { afterFork: "reuse" },
  random: { afterFork: "reuse" },
  uuid: { afterFork: "reuse" },
  env: { afterFork: "reuse" },
  input: { afterFork: "reuse", answerEdit: "input" },
  error: { afterFork: "reuse" },
  note: { afterFork: "live" },
} satisfies Record<string, KindRules>;

export type StepKind = keyof typeof RULES;
export const KINDS: Record<StepKind, KindRules> = RULES;
export const STEP_KINDS = Object.keys(KINDS) as StepKind[];

/** A model call or an embedding. */
export function isModelCall({ kind }: { kind: StepKind }): boolean {
  return KINDS[kind].billed === true;
}
