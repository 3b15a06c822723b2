import fs from "node:fs";
import path from "node:path";
import { messageOf } from "../../base/errors.js";
import { isWithin } from "../../session/roots.js";
import { Copier } from "./copier.js";
import { makeWorkspace, type Workspace, type WorkspacePlan } from "./make-workspace.js";
import { SharedFile } from "./shared-file.js";

interface Outcome {
  workspace?: Workspace;
  /** Why there is none, or why the rest of it cannot be brought. */
  problem?: string;
}

/** The workspace in a run's scratch folder, which the first process that needs it makes for all. */
export class ForkWorkspace {
  private readonly shared: SharedFile<Outcome>;
  private outcome: Outcome | undefined;

  constructor(private readonly scratch: string) {
    this.shared = new SharedFile(path.join(scratch, "workspace", "outcome.json"));
  }

  get made(): Workspace | undefined {
    this.outcome ??= this.shared.read();
    return this.outcome?.workspace;
  }

  /** Why no command can be run there, as a sentence. */
  get problem(): string | undefined {
    return this.made?.missing[0] ?? this.outcome?.problem;
  }

  /** Makes it, unless that has been tried. `finish` runs before any other process sees it. */
  make(plan: () => Omit<WorkspacePlan, "into">, finish?: (workspace: Workspace) => void): Workspace | undefined {
    if (this.made || this.outcome) return this.made;
    return this.shared.locked(() => {
      if (this.made || this.outcome) return this.made;
      try {
        const into = path.join(fs.realpathSync(this.scratch), "workspace", "tree");
        fs.rmSync(into, { recursive: true, force: true });
        const workspace = makeWorkspace({ ...plan(), into });
        this.outcome = { workspace };
        finish?.(workspace);
      } catch (error) {
        this.outcome = { problem: cannotMake(error) };
      }
      this.shared.write(this.outcome);
      return this.made;
    });
  }

  /** Copies the folders on the way to this path of the workspace, and with `deep` also all under it. */
  bring(file: string, deep: boolean): void {
    const isWanted = (folder: string) => isWithin(folder, file) || (deep && isWithin(file, folder));
    if (!this.made?.copy.waiting.some(([, folder]) => isWanted(folder))) return;
    this.shared.locked(() => {
      const isPublished = this.shared.exists;
      const outcome = this.shared.read() ?? this.outcome;
      this.outcome = outcome;
      if (!outcome?.workspace) return;
      try {
        new Copier(outcome.workspace.copy).fill(isWanted);
      } catch (error) {
        outcome.workspace.copy.waiting = [];
        outcome.problem = cannotMake(error);
      }
      if (isPublished) this.shared.write(outcome);
    });
  }

  /** Copies all that a command may need. */
  complete(): void {
    if (this.made) this.bring(path.dirname(this.made.top), true);
  }
}

export function cannotMake(error: unknown): string {
  return `No workspace can be made: ${messageOf(error).replace(/\.$/, "")}.`;
}
