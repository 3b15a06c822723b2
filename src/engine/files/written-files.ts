/** The files that the run's own calls have written. */
import { hash } from "node:crypto";
import path from "node:path";
import { isCredentialFile } from "../../session/file-content.js";
import type { EffectsConfig } from "../effects.js";
import { state } from "../shared-state.js";
import type { FilePlayer } from "./file-player.js";
import type { FileRecorder } from "./file-recorder.js";
import { SharedSet } from "./shared-set.js";
import type { StoredFiles } from "./stored-files.js";

const NAMES_SHOWN = 5;

export class WrittenFiles {
  /** The paths, and the versions, that any process of the run has written. */
  readonly shared: SharedSet;
  /** What this process has written since a command or a tool last began. */
  readonly sinceCommand = new Set<string>();
  /** The project's files that the agent has written in this process, outside tools. */
  private readonly inProject = new Set<string>();

  constructor(
    private readonly effects: EffectsConfig,
    private readonly stored: StoredFiles,
  ) {
    // What a command wrote is not written again on replay, so to the other processes it is a change from outside.
    this.shared = new SharedSet(path.join(effects.scratch, "written"), () => state.process?.willRunAgain() ?? true);
  }

  add(file: string, isRecorded: boolean): void {
    this.shared.add(file);
    this.sinceCommand.add(file);
    if (isRecorded && this.stored.isProjectFile(file) && !isCredentialFile(file)) this.inProject.add(file);
  }

  has(file: string): boolean {
    return this.shared.current.has(file);
  }

  noteResults(recorder: FileRecorder): void {
    for (const file of this.inProject) {
      const wrote = recorder.isOwn(file) && this.hashOf(file);
      if (wrote) recorder.note({ path: this.stored.path(file), wrote });
    }
  }

  /** Writes are not matched as steps are, since they do not repeat exactly. But a replay does not hide a difference. */
  difference(player: FilePlayer): string | undefined {
    const changed = [...player.own].flatMap(([stored, { wrote }]) => {
      const file = this.effects.roots.local(stored);
      return wrote && (!this.has(file) || this.hashOf(file) !== wrote) ? stored : [];
    });
    const added = [...this.inProject].filter((file) => !player.isChanged(this.stored.path(file)) && this.hashOf(file));
    const names = [...changed, ...added.map((file) => this.stored.path(file))];
    if (names.length === 0) return undefined;
    const more = names.length > NAMES_SHOWN ? `, and ${names.length - NAMES_SHOWN} more` : "";
    return `The agent did not write what it wrote when recording: ${names.slice(0, NAMES_SHOWN).join(", ")}${more}.`;
  }

  private hashOf(file: string): string | undefined {
    const content = this.stored.content(file);
    return content && hash("sha256", this.effects.roots.asRecorded(content.data)).slice(0, 16);
  }
}
