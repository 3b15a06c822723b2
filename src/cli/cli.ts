import type { Command } from "commander";
import type { Store } from "../../exporters/stores/store.js";
import { type Advice, commandFor, completeCommands, messageSpeller, withFlags } from "../base/advice.js";
import { commandLine, PROGRAM } from "../base/command-line.js";
import { safeText } from "../base/safe-text.js";
import { openStore } from "../operations/for-setup.js";
import { type Operation, type OperationContext, runOperation } from "../operations/operation.js";
import { programOf } from "./invocation.js";
import { Output, type OutputStream } from "./output.js";

export const ExitCode = { fine: 0, checkFailed: 1, badInput: 2, drift: 3, interrupted: 130 } as const;

/** What each command's file exports as `declare`. It adds the arguments, the options and the action. */
export type Declare = (command: Command, cli: Cli, findOperation: FindOperation) => void;
type FindOperation = (commandName: string) => Promise<Operation<unknown, unknown> | undefined>;

/** The streams and variables that the command line works with. `process` is one. */
export interface Io {
  stdout: OutputStream;
  stderr: OutputStream;
  env: NodeJS.ProcessEnv;
}

/** One invocation: what every command is handed. A command reports its result by setting `exitCode`. */
export class Cli {
  readonly out: Output;
  readonly err: Output;
  readonly env: NodeJS.ProcessEnv;
  exitCode = 0;
  private program?: string;

  constructor(
    private readonly options: () => { store?: string; json?: boolean },
    /** Everything after `--`, untouched. Empty when there was none. */
    readonly agentCommand: string[],
    { stdout, stderr, env }: Io,
  ) {
    this.out = new Output(stdout, env);
    this.err = new Output(stderr, env);
    this.env = env;
  }

  get json(): boolean {
    return this.options().json === true;
  }

  get store(): Store {
    return openStore(this.options().store || this.env.REWIND_STORE);
  }

  /** What an operation needs of the command line. */
  get context(): OperationContext {
    return {
      store: this.store,
      env: this.env,
      onEvent: ({ type, message, next }) => {
        if (type === "warning") this.warn(message);
        else this.err.print(safeText(withFlags(message)));
        this.printNext(next && this.advise(next));
      },
    };
  }

  /** Runs an operation. `more` adds to the context, as a runner or a signal does. */
  run<Input, Result>(operation: Operation<Input, Result>, input: NoInfer<Input>, more?: object): Promise<Result> {
    return runOperation(operation, input, { ...this.context, ...more });
  }

  /** Runs an operation, and prints its result as `printResult` does. */
  async runAndPrint<Input, Result>(
    operation: Operation<Input, Result>,
    input: NoInfer<Input>,
    render: (result: Result) => string,
  ): Promise<Result> {
    const result = await this.run(operation, input);
    this.printResult(result, () => render(result));
    return result;
  }

  /** Prints only under `--json`. */
  printJson(value: unknown): void {
    if (this.json) this.out.print(safeText(JSON.stringify(value, messageSpeller(withFlags), 2)));
  }

  /** Prints `data` under `--json`, and otherwise what `render` makes. */
  printResult(data: unknown, render: () => string): void {
    if (this.json) this.printJson(data);
    else this.out.print(render());
  }

  warn(message: string): void {
    this.err.print(`${this.err.paint("yellow", "warning:")} ${safeText(withFlags(message))}`);
  }

  /** What to run next, on stderr. An entry that is no text is left out. */
  printNext(...commands: (string | false | null | undefined)[]): void {
    const lines = commands.filter(Boolean);
    if (lines.length > 0) this.err.print(`${this.err.paint("dim", "next:")} ${lines.join("\n      ")}`);
  }

  /** A command of ours that can be pasted, as in `suggest("replay", id, "--", ...agentCommand)`. */
  suggest(...words: (string | number)[]): string {
    return this.pasteable(commandLine(...words));
  }

  /** The same, for an operation and its input. */
  advise(advice: Advice): string {
    return this.pasteable(commandFor(advice));
  }

  /** Makes the commands in some advice work as this one did, with the same store. */
  pasteable(advice: string): string {
    // `npx` and `pnpm exec` find a program that the user's shell may not.
    const { npm_command, npm_lifecycle_script = PROGRAM } = this.env;
    this.program ??=
      npm_command === "exec" && npm_lifecycle_script.includes(PROGRAM) ? programOf(this.env).program : PROGRAM;
    return safeText(completeCommands(advice, { program: this.program, store: this.options().store }));
  }
}
