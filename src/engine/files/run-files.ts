import type { RunCore } from "../call-scope.js";
import type { EffectsConfig } from "../effects.js";

/** The files as one run sees them. */
export class RunFiles {
  constructor(
    readonly run: RunCore,
    readonly effects: EffectsConfig,
    readonly project?: object,
  ) {}

  stepBegan(_call: object, _kind: string | undefined): void {}

  stepEnded(_call: object): void {}

  end(): void {}

  /** Whether the agent was given this text by a file that only the session holds. */
  suppliedText(_text: string): boolean {
    return false;
  }

  /** Where a path, as the agent names it, really is now: on the disk, in the overlay or in the workspace. */
  realPath(file: string): string {
    return file;
  }

  /** Whether this run or the one that it replays made or changed the file, by a write or a command. */
  isChangedByRun(_file: string): boolean {
    return false;
  }
}
