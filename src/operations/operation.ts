import type { Store } from "../../exporters/stores/store.js";
import { type Advice, option } from "../base/advice.js";
import { RewindError } from "../base/errors.js";
import type { WireApi } from "../providers/wire-api.js";
import type { Runner } from "../runners/runner.js";
import type { SessionCache } from "./page/session-cache.js";

/** One thing that a user can ask for. It never prints, exits or reads the process's variables. */
export interface Operation<Input, Result> {
  name: string;
  summary: string;
  input: Schema<Input>;
  /** A face says which of these it allows. */
  effects: "reads" | "writes" | "runs-agent";
  /** The result is what the command prints under `--json`. */
  run(input: Input, context: OperationContext): Promise<Result>;
}

/** A zod schema. To name zod would add its declarations, over half a megabyte, to those that we publish. */
interface Schema<Input> {
  safeParse(
    value: unknown,
  ): { success: true; data: Input } | { success: false; error: { issues: { path: PropertyKey[]; message: string }[] } };
}

export interface OperationContext {
  store: Store;
  env: NodeJS.ProcessEnv;
  /** The user's agent. Only a face makes one, and never from a command stored in a session. */
  runner?: Runner;
  signal?: AbortSignal;
  /** The APIs with which sessions are read, when the user has added providers to ours. */
  apis?: readonly WireApi[];
  /** For a server. With it, a session can be named only by a whole id, so a request cannot open a path. */
  cache?: SessionCache;
  /** For a face that cannot show a warning: reading an altered session is then an error. */
  refuseAltered?: boolean;
  onEvent(event: OperationEvent): void;
}

export type OperationEvent = { type: "warning" | "notice"; message: string; next?: Advice };

/** Infers an operation's types from its schema and its `run`. */
export function defineOperation<Input, Result>(operation: Operation<Input, Result>): Operation<Input, Result> {
  return operation;
}

/** Checks the input, and runs the operation. Every face calls this. */
export async function runOperation<Input, Result>(
  operation: Operation<Input, Result>,
  input: Input,
  context: OperationContext,
): Promise<Result> {
  const checked = operation.input.safeParse(input);
  if (checked.success) return operation.run(checked.data, context);
  const problems = checked.error.issues.map(({ path, message }) => {
    const name = path.findLast((key) => typeof key === "string");
    return name ? `${option(name)}: ${message.replace(/^Invalid \w+: /, "")}` : message;
  });
  throw new RewindError("BAD_INPUT", problems.join("\n"));
}
