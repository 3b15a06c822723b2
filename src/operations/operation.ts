import type { ZodType } from "zod";
import type { Store } from "../../exporters/stores/store.js";
import type { Advice } from "../base/advice.js";
import { RewindError } from "../base/errors.js";
import type { Runner } from "../runners/runner.js";

/** One thing that a user can ask for. It never prints, exits or reads the process's variables. */
export interface Operation<Input, Result> {
  name: string;
  summary: string;
  input: ZodType<Input>;
  /** A face says which of these it allows. */
  effects: "reads" | "writes" | "runs-agent";
  /** The result is what the command prints under `--json`. */
  run(input: Input, context: OperationContext): Promise<Result>;
}

export interface OperationContext {
  store: Store;
  env: NodeJS.ProcessEnv;
  /** The user's agent. Only a face makes one, and never from a command stored in a session. */
  runner?: Runner;
  signal?: AbortSignal;
  onEvent(event: OperationEvent): void;
}

export type OperationEvent = { type: "warning" | "notice"; message: string; next?: Advice };

/** Checks the input, and runs the operation. Every face calls this. */
export async function runOperation<Input, Result>(
  operation: Operation<Input, Result>,
  input: Input,
  context: OperationContext,
): Promise<Result> {
  const checked = operation.input.safeParse(input);
  if (checked.success) return operation.run(checked.data, context);
  const problems = checked.error.issues.map(({ path, message }) =>
    [path.join("."), message].filter(Boolean).join(": "),
  );
  throw new RewindError("BAD_INPUT", problems.join("\n"));
}
