import { openStore } from "../../exporters/stores/open-store.js";
import type { Store } from "../../exporters/stores/store.js";
import { commandFor, withFlags } from "../base/advice.js";
import { commandLine, PROGRAM, shellWords } from "../base/command-line.js";
import type { OperationContext } from "../operations/operation.js";
import { Output, safeJson, safeText } from "./terminal.js";

export interface GlobalOptions {
  store?: string;
  json?: boolean;
}

const OUR_COMMAND = new RegExp(`(?<=^ *|: )${PROGRAM} ([a-z]+)(.*)$`, "gm");

/** One invocation: what every command is handed. A command reports its result by setting `exitCode`. */
export class Cli {
  readonly out = new Output(process.stdout);
  readonly err = new Output(process.stderr);
  exitCode = 0;

  constructor(
    private readonly options: () => GlobalOptions,
    /** Everything after `--`, untouched. Empty when there was none. */
    readonly agentCommand: string[],
  ) {}

  get json(): boolean {
    return this.options().json === true;
  }

  get store(): Store {
    return openStore(this.options().store);
  }

  /** What an operation needs of the command line. */
  get context(): OperationContext {
    return {
      store: this.store,
      env: process.env,
      onEvent: ({ type, message, next }) => {
        if (type === "warning") this.warn(message);
        else this.err.print(safeText(withFlags(message)));
        this.printNext(next && this.pasteable(commandFor(next)));
      },
    };
  }

  printJson(value: unknown): void {
    this.out.print(safeJson(value));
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

  /** Makes the commands in some advice work as this one did: with the same store, and through npx if that ran us. */
  pasteable(advice: string): string {
    const { store } = this.options();
    const viaNpx = process.env.npm_lifecycle_event === "npx" && process.env.npm_lifecycle_script?.includes(PROGRAM);
    const completed = withFlags(advice).replace(OUR_COMMAND, (_, name: string, rest: string) => {
      const hasStore = /^(?:(?! -- ).)* --store /.test(rest);
      const storeFlag = store && !hasStore ? ` ${shellWords(["--store", store])}` : "";
      return `${viaNpx ? "npx " : ""}${PROGRAM} ${name}${storeFlag}${rest}`;
    });
    return safeText(completed);
  }
}
