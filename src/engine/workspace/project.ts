import type { RunCore } from "../call-scope.js";
import type { EffectsConfig } from "../effects.js";
import type { OpenCall } from "../open-call.js";

/** The project folder over a run: what each step changed in it, and a fork's own copy of it. */
export class Project {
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

  end(): void {}
}
