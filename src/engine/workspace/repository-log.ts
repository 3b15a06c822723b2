import fs from "node:fs";
import path from "node:path";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import type { RepositoryState } from "../../session/repository-state.js";
import { findRepository, type Repository } from "./git.js";
import { LIMITS } from "./limits.js";
import { idsIn, newObjects, readRepository, repositoryStamp } from "./read-repository.js";

export interface RepositoryMemory {
  repository?: Repository;
  stamp?: string;
  /** The state at the last look, without objects. */
  state?: RepositoryState;
  /** The objects that the session holds, or can count on the repository for. */
  ids?: string[];
  bytesStored: number;
}

/** The states that a repository goes through in a run, each with the objects that the run has added. */
export class RepositoryLog {
  constructor(
    private readonly memory: RepositoryMemory,
    private readonly root: string,
    private readonly redactor: Redactor,
  ) {}

  /** Commits are taken to stay in the repository. Staged files are not, since nothing keeps them once they are replaced. */
  first(): RepositoryState | undefined {
    const state = this.read();
    if (state) this.memory.ids = idsIn({ ...state, staged: [] });
    return state && this.withObjects(state);
  }

  /** Nothing when the state is as it was. */
  next(): RepositoryState | undefined {
    const { memory, root } = this;
    if (!memory.repository && fs.existsSync(path.join(root, ".git"))) memory.repository = findRepository(root);
    const state = this.read();
    return state && this.withObjects(state);
  }

  private read(): RepositoryState | undefined {
    const { memory } = this;
    const { repository, stamp, state } = memory;
    if (!repository || !fs.existsSync(repository.gitDir)) return undefined;
    memory.stamp = repositoryStamp(repository);
    if (memory.stamp === stamp) return undefined;
    memory.state = readRepository(repository, this.redactor);
    return JSON.stringify(memory.state) === JSON.stringify(state) ? undefined : memory.state;
  }

  private withObjects(state: RepositoryState): RepositoryState {
    const { memory, redactor } = this;
    const { repository, ids = [] } = memory;
    const budget = LIMITS.storedBytes - memory.bytesStored;
    const objects = repository ? newObjects(repository, state, ids, budget, redactor) : [];
    memory.ids = [...new Set([...ids, ...idsIn(state)])];
    memory.bytesStored += objects.reduce((sum, { content }) => sum + content.data.length, 0);
    const refs = Object.entries(state.refs).filter(([name]) => redactor.text(name) === name);
    return { ...state, branch: state.branch && redactor.text(state.branch), refs: Object.fromEntries(refs), objects };
  }
}
