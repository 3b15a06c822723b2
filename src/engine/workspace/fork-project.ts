import path from "node:path";
import { asObject, type JsonObject } from "../../base/json.js";
import { isProjectPath } from "../../session/changes.js";
import { replaceFolders } from "../../session/roots.js";
import type { Step } from "../../session/step.js";
import type { RunCore } from "../call-scope.js";
import type { EffectsConfig } from "../effects.js";
import type { OpenCall } from "../open-call.js";
import { ChangeLog } from "./change-log.js";
import { Disk, holds } from "./disk.js";
import { ForkWorkspace } from "./fork-workspace.js";
import { baseOf, repositoryStates, statesAfter, withBase } from "./history.js";
import type { Workspace } from "./make-workspace.js";
import { ownPaths } from "./own-paths.js";
import type { Difference, ParentFiles } from "./parent-files.js";
import { putFile } from "./put.js";
import { SharedFile } from "./shared-file.js";
import { StateWriter } from "./state-writer.js";
import { restoreRepository } from "./write-repository.js";

/** Takes a path relative to the project. With no bytes, the file is deleted. */
export type PutFile = (name: string, bytes: Uint8Array | undefined, mode?: number) => void;

interface Hooks {
  parent(): ParentFiles;
  write(notes: JsonObject[]): void;
  layOver(put: PutFile): void;
}

/** The project in a fork: the parent's history up to the fork's step, and a workspace from there on. */
export class ForkProject {
  readonly workspace: ForkWorkspace;
  private readonly left: SharedFile<{ step: number }>;
  private ownLog: ChangeLog | undefined;
  /** The notes on today's folder, when that stands in for a base. */
  private start: JsonObject[] = [];
  /** What the agent wrote although there is no workspace. */
  private readonly unfollowed = new Set<string>();

  constructor(
    private readonly run: RunCore,
    private readonly effects: EffectsConfig,
    private readonly hooks: Hooks,
  ) {
    this.workspace = new ForkWorkspace(effects.scratch);
    this.left = new SharedFile(path.join(effects.scratch, "forked-at.json"));
  }

  get log(): ChangeLog | undefined {
    const root = this.workspace.made?.folder;
    if (root === undefined) return undefined;
    const { scratch, roots } = this.effects;
    // The agent knows the workspace by the project's path.
    const asSeen = (state: unknown) => {
      const { type, target } = asObject(state);
      return type === "link" ? { type, target: replaceFolders(String(target), [[root, roots.actual.project]]) } : state;
    };
    this.ownLog ??= new ChangeLog({
      root,
      folder: path.join(scratch, "changes"),
      redactor: this.run.redactor,
      ours: [],
      start: this.start,
      warn: (message) => this.run.warn(message),
      write: (notes) => this.hooks.write(notes.map((note) => ({ ...note, after: asSeen(note.after) }))),
    });
    return this.ownLog;
  }

  /** The first process to leave the parent gives the child its past. */
  leave(step: number): void {
    this.left.locked(() => {
      if (this.left.exists) return;
      this.left.write({ step });
      this.hooks.write(this.hooks.parent().inheritance(step));
    });
  }

  open(use: "files" | "commands"): string | undefined {
    const wasTried = this.workspace.made ?? this.workspace.problem;
    const made = this.workspace.make(
      () => this.plan(),
      (workspace) => this.finish(workspace),
    );
    if (use === "commands") this.workspace.complete();
    const { problem } = this.workspace;
    if (!wasTried && problem && use === "files") this.run.warn(`${problem} No command can run in this fork.`);
    return use === "commands" && problem ? undefined : made?.folder;
  }

  bring(name: string, deep: boolean): void {
    const folder = this.workspace.made?.folder;
    if (folder) this.workspace.bring(path.join(folder, name), deep);
  }

  beforeWrite(name: string): void {
    if (this.open("files")) this.bring(name, true);
    else if (this.unfollowed.size < this.unfollowed.add(name).size) this.hooks.write([{ broken: true }]);
  }

  differenceAt(step: Step): Difference {
    const parent = this.hooks.parent();
    const uses = parent.usesOf(step);
    const folder = uses.length > 0 ? this.open("files") : this.workspace.made?.folder;
    const { log } = this;
    if (log?.hasWrites) log.scan(undefined);
    if (uses.length > 0) log?.keepBase();
    const workspace = folder && log ? { folder, changed: log.changed } : undefined;
    const { paths, repository } = parent.difference(step, this.forkStep, workspace);
    // What a tool reads through another process, such as an MCP server, shows only in its arguments.
    const words = new Set(step.payload?.requestBody().data.split(/[\\/"]/));
    const isUsed = (name: string) =>
      uses.some((used) => holds(used, name) || holds(name, used)) || words.has(path.posix.basename(name));
    return { paths: [...paths, ...this.unfollowed].filter(isUsed), repository: repository && uses.includes("") };
  }

  /** Does to the workspace what the parent's step did to the project. The past is there already. */
  serve(step: Step, open: OpenCall): void {
    if (!this.left.exists || (step.step < this.forkStep && step.seq >= 0)) return;
    const parent = this.hooks.parent();
    const caused = parent.causedBy(step).filter(({ note }) => !note.ignored);
    const [states, repositories, by] = [statesAfter(caused), repositoryStates(caused), open.recording?.seq];
    const uses = step.kind === "tool" ? parent.usesOf(step) : [];
    if (uses.length > 0) this.hooks.write([{ uses, by }]);
    if (states.size + repositories.length === 0) return;
    for (const name of states.keys()) this.beforeWrite(name);
    this.open("files");
    const [made, { log }] = [this.workspace.made, this];
    if (!made || !log) throw new Error(this.workspace.problem);

    for (const name of states.keys()) log.beforeWrite(name, by);
    const { roots } = this.effects;
    const { redactor } = this.run;
    const writer = new StateWriter({
      ...made,
      mounts: made.copy.mounts,
      roots,
      redactor,
      head: repositories.at(-1)?.head,
    });
    writer.write(states);
    for (const warning of writer.warnings) this.run.warn(warning);
    if (writer.missing[0]) throw new Error(writer.missing[0]);
    if (!restoreRepository(made.top, repositories)) throw new Error(`What step ${step.step} committed is gone.`);
    log.scan(by);
  }

  /** Whether the session has put this text in a file of the workspace, and the real file lacks it. */
  hasSupplied(text: string): boolean {
    const { made } = this.workspace;
    const has = (root: string, name: string) => {
      const state = new Disk(root).read(name);
      return state.type === "file" && state.bytes.includes(text);
    };
    const named = this.hooks.parent().pathsWith(text);
    return made !== undefined && named.some((name) => has(made.folder, name) && !has(made.today, name));
  }

  private get forkStep(): number {
    return this.left.read()?.step ?? 0;
  }

  private plan() {
    const { roots, scratch, into } = this.effects;
    const { redactor } = this.run;
    const ours = ownPaths(roots.actual, [into], scratch);
    const recorded = this.hooks.parent().events;
    const events = withBase(recorded, {
      root: roots.actual.project,
      folder: path.join(scratch, "today"),
      redactor,
      ours,
    });
    if (!baseOf(recorded)) this.start = events.map(({ note }) => note);
    return { events, step: this.forkStep - 1, roots, redactor, ours };
  }

  private finish({ folder, warnings }: Workspace): void {
    for (const warning of warnings) this.run.warn(warning);
    const log = this.log as ChangeLog;
    log.start();
    this.hooks.layOver((name, bytes, mode) => {
      if (!isProjectPath(name)) return;
      this.bring(name, true);
      const now = new Disk(folder).read(name);
      if (bytes && now.type === "file" && now.bytes.equals(bytes)) return;
      log.beforeWrite(name, undefined);
      putFile(folder, name, bytes, now.type === "file" ? now.mode : mode);
    });
    if (log.hasWrites) log.scan(undefined, { given: true });
  }
}
