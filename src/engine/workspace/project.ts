import type { Call } from "../call.js";
import type { RunCore } from "../call-scope.js";
import type { EffectsConfig } from "../effects.js";
import type { OpenCall } from "../open-call.js";

/** The project folder over a run: what each step changed in it, and a fork's own copy of it. */
export class Project {
  /** Called once, in the process that makes the workspace, before any process uses it. */
  onWorkspace: ((folder: string) => void) | undefined;
  /** Why there is no workspace, as a sentence. */
  problem: string | undefined;
  /** The paths, relative to the project, that the recording changed. */
  readonly changedPaths: ReadonlySet<string> = new Set();

  constructor(
    readonly run: RunCore,
    readonly effects: EffectsConfig,
  ) {}

  /** The fork's workspace, if some process of the run has made it. */
  get madeWorkspace(): string | undefined {
    return undefined;
  }

  /** Makes the fork's workspace if need be. Nothing before the fork, or when it cannot be made. */
  workspace(_use: "files" | "commands"): string | undefined {
    return undefined;
  }

  beforeStep(): void {}

  /** Called just before the step's span is written. */
  afterStep(_call: OpenCall): void {}

  /** The agent is about to write, rename or delete this path of the real project folder, or its copy in a fork. */
  beforeWrite(_file: string): void {}

  stepBegan(_open: OpenCall, _call: Call, _tool?: OpenCall): void {}

  /** The agent is about to use this path of the real project folder in any way. */
  beforeUse(_file: string): void {}

  /** A process is about to start whose file calls are not seen. */
  beforeProcess(): void {}

  end(): void {}
}
