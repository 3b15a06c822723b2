import { hash } from "node:crypto";
import path from "node:path";
import { bodyText } from "../../../exporters/body.js";
import {
  isCredentialFile,
  learnCredentials,
  MAX_FILE_BYTES,
  mayHoldKeys,
  storedContent,
} from "../../session/file-content.js";
import type { FileFailure } from "../../session/file-notes.js";
import { isWithin } from "../../session/roots.js";
import type { RunCore } from "../call-scope.js";
import type { EffectsConfig } from "../effects.js";
import type { OpenCall } from "../open-call.js";
import { outsideRuns } from "../shared-state.js";
import type { Project } from "../workspace/project.js";
import type { Access, PathUse } from "./access.js";
import { ChangeTimes, fileTime } from "./change-times.js";
import { bytesAt, DISK, type Entry, existsSync, type FileView, type Names } from "./disk.js";
import { FilePlayer } from "./file-player.js";
import { FileRecorder } from "./file-recorder.js";
import { enterWorkspace, fillWorkspace } from "./into-workspace.js";
import { Overlay } from "./overlay.js";
import { isInstalled, Places } from "./places.js";
import { resolvePath } from "./resolve.js";
import { SharedSet } from "./shared-set.js";

/** The errors that follow from the state of the files, and so come by themselves on replay. */
const FROM_STATE = ["ENOENT", "EEXIST", "ENOTDIR", "EISDIR", "ENOTEMPTY", "EINVAL", "EBADF"];
/** These lead to the process's own id, which differs in each run. */
const OWN_PROCESS = /^\/proc\/(thread-)?self$/;
const NAMES_SHOWN = 5;

/** The files as one run sees them: the disk when recording, and an overlay when it is answered from a session. */
export class RunFiles {
  readonly places: Places;
  private readonly view: FileView;
  private readonly overlay: Overlay | undefined;
  private readonly player: FilePlayer | undefined;
  private readonly recorder: FileRecorder | undefined;
  private readonly times: ChangeTimes;
  /** The paths, and the versions, that the run's processes have written. */
  private readonly shared: SharedSet;
  private readonly written = new Set<string>();
  private readonly writtenSinceCommand = new Set<string>();
  private readonly storedPaths = new Map<string, string>();
  private readonly callCounts = new Map<string, number>();
  private readonly openSteps = new WeakSet<object>();
  /** The root folders and those above them, which need no look on the way to something else. */
  private readonly knownFolders = new Set<string>();
  /** See `FileState.when`. A fork stops at its step in its parent's positions, and goes on in its own. */
  private position = 0;
  private replayedPosition = 0;
  private workspaceTime = 0n;

  constructor(
    readonly run: RunCore,
    private readonly effects: EffectsConfig,
    private readonly project: Project | undefined,
  ) {
    const { from, runEffects, roots, scratch } = effects;
    const places = new Places(effects);
    const overlay = from && (from.facts.roots || !runEffects) ? outsideRuns(() => new Overlay(places)) : undefined;
    const isChangedInProject = (stored: string) =>
      stored.startsWith("./") && !!project?.changedPaths.has(stored.slice(2));
    const player = overlay && new FilePlayer(run, effects, overlay, isChangedInProject);
    const view = overlay ?? DISK;
    this.places = places;
    this.overlay = overlay;
    this.player = player;
    this.view = view;
    this.times = outsideRuns(() => new ChangeTimes(effects, view));
    this.shared = outsideRuns(() => new SharedSet(path.join(scratch, "written")));
    const isChanged = (file: string, entry: Entry, stored: string) =>
      player?.isChanged(stored) ||
      this.times.isChanged(file, entry, places.isInWorkspace(file) ? this.workspaceTime : undefined);
    this.recorder =
      run.recorder &&
      new FileRecorder(run, { view, ownVersions: this.shared, position: () => this.position, isChanged });
    for (const root of Object.values(roots.actual).filter((folder) => existsSync(folder)))
      for (let folder = root; !this.knownFolders.has(folder); folder = path.dirname(folder))
        this.knownFolders.add(folder);
    outsideRuns(() => learnCredentials(roots.actual, run.redactor));
    if (project && overlay && player) {
      const isCurrent = (file: string, name: string) =>
        this.writtenSinceCommand.has(file) || (this.isWritten(file) && !project.changedPaths.has(name));
      project.onWorkspace = (put) => {
        fillWorkspace(put, { places, overlay, player }, effects, isCurrent);
        fileTime(path.join(scratch, "workspace-made"));
      };
    }
  }

  /** Whether calls must be sent to `Access.place`. If not, they act on the disk as they are. */
  get isRedirected(): boolean {
    return this.overlay !== undefined;
  }

  /** Call it before each real call, for each of its paths. */
  access(given: string, use: PathUse): Access {
    return outsideRuns(() => {
      const { change, keeps, source } = use;
      const look = (file: string, isLast: boolean) => this.look(file, isLast, use);
      const actual = (target: string) => this.places.actual(target);
      const { file, entry, missing, isIndirect } = resolvePath(actual(given), !use.link, look, actual);
      const isInProject = isWithin(this.places.project, file);
      if (isInProject && missing.length > 0) this.useProject(file, use);
      if (change && isInProject) this.project?.beforeWrite(file);

      const isSmallFile = entry?.type === "file" && entry.size <= MAX_FILE_BYTES && !isInstalled(this.stored(file));
      if (change || (keeps && (isSmallFile || entry?.type === "folder"))) this.overlay?.copyUp(file, change ?? "edit");
      if (
        use.need === "content" &&
        isSmallFile &&
        (use.insideTool || this.player || isCredentialFile(file)) &&
        mayHoldKeys(file)
      )
        this.contentOf(file);

      const isRecorded = !use.unrecorded && !use.insideTool;
      const recorder = change && isRecorded ? this.recorder : undefined;
      const endWrites = [...missing, file].map((one) =>
        recorder?.beginWrite(one, change ?? "edit", source?.isKnown ?? true),
      );
      const counted = (call: string) => `${call} ${file}`;
      const version = change && this.view.entry(file).version;
      let count = 0;
      return {
        file,
        // Whatever is in the way of a missing path may be only in the shadow tree.
        place: missing[0] ? this.view.place(missing[0]) + file.slice(missing[0].length) : this.view.place(file),
        writes: change !== undefined,
        mayBlock: entry?.type === "other",
        isKnown: this.recorder?.isKnown(file) ?? true,
        recordedFailure: (call) => {
          if (!isRecorded) return undefined;
          count = (this.callCounts.get(counted(call)) ?? 0) + 1;
          this.callCounts.set(counted(call), count);
          const failures = this.run.fork?.hasForked ? [] : this.player?.own.get(this.stored(file))?.failures;
          return failures?.find((failure) => failure.call === call && failure.count === count);
        },
        finish: (call, error) =>
          outsideRuns(() => {
            const hasChanged = change && !error && this.view.entry(file).version !== version;
            if (hasChanged) this.wrote(file, entry, use);
            this.run.recorder?.safely(() => {
              for (const end of endWrites) end?.(!error);
              const failure = count > 0 && storedFailure(error, isIndirect && (entry?.type ?? "absent") === "absent");
              if (failure) this.recorder?.noteFailure(this.stored(file), { call, count, error: failure });
            });
          }),
      };
    });
  }

  /** The entries of a folder, from an `Access` that needed its names. Nothing when the path is not a folder. */
  names(file: string): Names | undefined {
    return outsideRuns(() => (this.view.entry(file).type === "folder" ? this.view.names(file) : undefined));
  }

  entry(file: string): Entry {
    return outsideRuns(() => this.view.entry(file));
  }

  /** What `stat` is to report in place of these fields of the real file, whose inode is given. */
  shownStat(file: string, inode: number | bigint): bigint[] | undefined {
    return outsideRuns(() => this.overlay?.shownStat(file, inode));
  }

  /** Where a path, as the agent names it, really is now: on the disk, in the overlay or in the workspace. */
  realPath(file: string, use: PathUse = {}): string {
    return this.isRedirected ? this.access(file, { ...use, insideTool: true }).place : file;
  }

  /** Whether this run or the one that it replays made or changed the file, by a write or a command. */
  isChangedByRun(given: string): boolean {
    const { file } = this.access(given, {});
    if (this.isWritten(file)) return true;
    return this.player?.isChanged(this.stored(file)) ?? outsideRuns(() => this.times.isChanged(file, DISK.entry(file)));
  }

  /** Whether a process of this run has written the file. */
  isWritten(file: string): boolean {
    return this.shared.current.has(file);
  }

  /** Whether the agent was given this text by a file that only the session holds. */
  suppliedText(text: string): boolean {
    const isOnDisk = (file: string) => outsideRuns(() => bytesAt(file)?.includes(text));
    return [...(this.player?.supplied ?? [])].some(([file, body]) => bodyText(body).includes(text) && !isOnDisk(file));
  }

  stepBegan(step: object, kind: string | undefined, request = ""): void {
    if (kind === "process") outsideRuns(() => learnCredentials(this.effects.roots.actual, this.run.redactor, request));
    this.openSteps.add(step);
    // A child may yet turn out to be the agent's own Node, which is no step on replay.
    if (kind !== "process") this.moveOn();
    if (kind !== "process" && kind !== "tool") return;
    if (!this.run.fork?.hasForked) this.writtenSinceCommand.clear();
    this.times.beforeUnseenCalls(kind === "process" && !this.player);
  }

  stepEnded(step: OpenCall): void {
    if (this.openSteps.delete(step) && !step.isUnwanted?.()) this.moveOn();
  }

  /** Writes are not compared as steps are, since they do not repeat exactly. But a replay does not hide a difference. */
  end(): void {
    const { recorder, player, run } = this;
    const hashOf = (file: string) => {
      const content = this.contentOf(file);
      return content && hash("sha256", this.effects.roots.asRecorded(content.data)).slice(0, 16);
    };
    outsideRuns(() => {
      run.recorder?.safely(() => {
        recorder?.end();
        for (const file of this.written) {
          const wrote = recorder?.isOwn(file) && !isCredentialFile(file) && hashOf(file);
          if (wrote) recorder?.note({ path: this.stored(file), wrote });
        }
      });
      if (!player || run.fork || !this.effects.track?.facts.roots || run.player?.unused.length) return;
      const changed = [...player.own].filter(([stored, { wrote }]) => {
        const file = this.effects.roots.local(stored);
        return wrote && (!this.isWritten(file) || hashOf(file) !== wrote);
      });
      const added = [...this.written].filter((file) => !player.isChanged(this.stored(file)) && hashOf(file));
      const names = [...changed.map(([stored]) => stored), ...added.map((file) => this.stored(file))];
      const more = names.length > NAMES_SHOWN ? `, and ${names.length - NAMES_SHOWN} more` : "";
      if (names.length > 0)
        run.warn(
          `The agent did not write what it wrote when recording: ${names.slice(0, NAMES_SHOWN).join(", ")}${more}.`,
        );
    });
  }

  private moveOn(): void {
    if (!this.run.fork?.hasForked) this.replayedPosition++;
    this.position++;
  }

  private look(file: string, isLast: boolean, use: PathUse): Entry | undefined {
    if (!isLast && (this.knownFolders.has(file) || OWN_PROCESS.test(file))) return undefined;
    const stored = this.stored(file);
    const need = isLast ? (use.need ?? "type") : "type";
    if (isLast && isWithin(this.places.project, file)) this.useProject(file, use);
    if (use.unrecorded || isInstalled(stored)) return this.view.entry(file);

    if (!this.places.isInWorkspace(file)) {
      const hasForked = this.run.fork?.hasForked === true;
      this.player?.advance(file, stored, need, this.replayedPosition, !use.insideTool, hasForked);
    }
    const entry = this.view.entry(file);
    if (!use.insideTool && !this.run.ended)
      this.run.recorder?.safely(() => this.recorder?.look(file, stored, entry, need));
    return entry;
  }

  /** After the fork step, the project's files move to the workspace as soon as the overlay may not be enough. */
  private useProject(file: string, { change }: PathUse): void {
    const { project, overlay, player, places } = this;
    const stored = this.stored(file);
    if (!project || (!change && isInstalled(stored))) return;
    if (overlay && player && !places.workspace && this.run.fork?.hasForked) {
      const isOverlayEnough = !change && (player.isInput(stored) || !this.effects.from?.facts.roots);
      const workspace = isOverlayEnough ? project.madeWorkspace : project.workspace("files");
      if (workspace) {
        this.workspaceTime = fileTime(path.join(this.effects.scratch, "workspace-made"));
        enterWorkspace(workspace, { places, overlay, player });
      }
    }
    project.beforeUse(file);
  }

  private wrote(file: string, before: Entry | undefined, { change, insideTool, unrecorded }: PathUse): void {
    if (before?.type === "folder" && change !== "edit") this.overlay?.forgetFolder(file);
    if (insideTool || unrecorded) this.recorder?.forget(file);
    else if (this.stored(file).startsWith("./") && !isInstalled(this.stored(file))) this.written.add(file);
    this.writtenSinceCommand.add(file);
    this.times.wrote();
    this.shared.add(file);
  }

  /** Reading a credential file in this way also makes its secrets known to the redactor. */
  private contentOf(file: string) {
    const { type, size } = this.view.entry(file);
    const bytes = type === "file" && size <= MAX_FILE_BYTES ? bytesAt(this.view.place(file)) : undefined;
    return bytes && storedContent(file, bytes, this.run.redactor);
  }

  private stored(file: string): string {
    const stored = this.storedPaths.get(file) ?? this.run.redactor.text(this.effects.roots.stored(file));
    this.storedPaths.set(file, stored);
    return stored;
  }
}

function storedFailure(thrown: unknown, isUnexplained: boolean): FileFailure["error"] | undefined {
  const { message, code, errno, syscall, path, dest } = (thrown ?? {}) as FileFailure["error"];
  return syscall && /^E[A-Z]+$/.test(code) && (isUnexplained || !FROM_STATE.includes(code))
    ? { message, code, errno, syscall, path, dest }
    : undefined;
}
