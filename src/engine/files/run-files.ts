import { messageOf } from "../../base/errors.js";
import { withFoldersAbove } from "../../base/folders-above.js";
import { isCredentialFile, MAX_FILE_BYTES, mayHoldKeys } from "../../session/file-content.js";
import { learnFile, learnNamedKeys, learnNestedKeys, learnProjectKeys } from "../../session/learn-credentials.js";
import { isWithin } from "../../session/roots.js";
import type { RunCore } from "../call-scope.js";
import type { EffectsConfig } from "../effects.js";
import type { OpenCall } from "../open-call.js";
import { outsideRuns } from "../shared-state.js";
import type { Project } from "../workspace/project.js";
import type { Access, PathUse } from "./access.js";
import { ChangeTimes } from "./change-times.js";
import { DISK, type Entry, existsSync, type FileView, type Names } from "./disk.js";
import { FileFailures } from "./file-failures.js";
import { FilePlayer } from "./file-player.js";
import { FileRecorder } from "./file-recorder.js";
import { ForkFiles } from "./fork-files.js";
import { Overlay } from "./overlay.js";
import { isInstalled, Places } from "./places.js";
import { resolvePath } from "./resolve.js";
import { StoredFiles } from "./stored-files.js";
import { WrittenFiles } from "./written-files.js";

/** These lead to the process's own id, which differs in each run. */
const OWN_PROCESS = /^\/proc\/(thread-)?self$/;

/** The files as one run sees them: the disk when recording, and an overlay when it is answered from a session. */
export class RunFiles {
  readonly places: Places;
  private readonly overlay: Overlay | undefined;
  private readonly view: FileView;
  private readonly stored: StoredFiles;
  private readonly written: WrittenFiles;
  private readonly times: ChangeTimes;
  private readonly player: FilePlayer | undefined;
  private readonly recorder: FileRecorder | undefined;
  private readonly failures: FileFailures;
  private readonly fork: ForkFiles | undefined;
  private readonly openSteps = new WeakSet<OpenCall>();
  /** The root folders and those above them, which need no look on the way to something else. */
  private readonly knownFolders: Set<string>;
  private hasRunCommand = false;

  constructor(
    readonly run: RunCore,
    readonly effects: EffectsConfig,
    private readonly project: Project | undefined,
  ) {
    const { from, runEffects, roots } = effects;
    const places = new Places(effects);
    const overlay = from && (from.facts.roots || !runEffects) ? new Overlay(places) : undefined;
    const view = overlay ?? DISK;
    const stored = new StoredFiles(roots, run.redactor, view);
    const written = new WrittenFiles(effects, stored);
    const times = new ChangeTimes(effects, view);
    const player = overlay && new FilePlayer(run, { effects, overlay, stored, times, written, project });
    const isChanged = (file: string, entry: Entry) =>
      player?.isChanged(stored.path(file)) ||
      times.isChanged(file, entry, places.isInWorkspace(file) ? this.fork?.madeAt : undefined);
    [this.places, this.overlay, this.view, this.player] = [places, overlay, view, player];
    [this.stored, this.written, this.times] = [stored, written, times];
    this.recorder =
      run.recorder && project && new FileRecorder(run, { view, stored, ownVersions: written.shared, isChanged });
    this.failures = new FileFailures(player?.own, this.recorder);
    this.fork =
      run.fork && project && player && new ForkFiles({ effects, project, places, overlay, player, stored, written });
    const existing = Object.values(roots.actual).filter((folder) => existsSync(folder));
    this.knownFolders = new Set(existing.flatMap(withFoldersAbove));
    outsideRuns(() => learnProjectKeys(roots.actual, run.redactor));
  }

  /** Whether calls must be sent to `Access.place`. If not, they act on the disk as they are. */
  get isRedirected(): boolean {
    return this.overlay !== undefined;
  }

  /** Call it before each real call, for each of its paths. If the overlay fails, the run stops. */
  access(given: string, use: PathUse): Access {
    try {
      return outsideRuns(() => this.open(given, use));
    } catch (error) {
      const message = `Replay could not keep ${this.run.redactor.text(given)} in its overlay: ${messageOf(error)}`;
      throw this.overlay
        ? this.run.stop({ reason: "cannotGoLive", step: this.run.player?.dueStep ?? 0, message })
        : error;
    }
  }

  entry(file: string): Entry {
    return outsideRuns(() => this.view.entry(file));
  }

  /** The entries of a folder, after an `access` that needed its names. Nothing when the path is not a folder. */
  names(file: string): Names | undefined {
    return this.entry(file).type === "folder" ? outsideRuns(() => this.view.names(file)) : undefined;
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
    return this.player?.isChanged(this.stored.path(file)) ?? this.times.isChanged(file, this.entry(file));
  }

  /** Whether a process of this run has written the file. */
  isWritten(file: string): boolean {
    return this.written.has(file);
  }

  /** Whether the agent was given this text by a file that only the session holds. */
  suppliedText(text: string): boolean {
    return outsideRuns(() => this.player?.hasSupplied(text) ?? false);
  }

  stepBegan(step: OpenCall, kind: string | undefined, request = ""): void {
    this.openSteps.add(step);
    // A child may yet turn out to be the agent's own Node, which is no step on replay.
    if (kind !== "process") this.moveOn();
    else outsideRuns(() => this.learnKeysFor(request));
    if (kind !== "process" && kind !== "tool") return;
    if (!this.hasForked) {
      this.written.sinceCommand.clear();
      this.player?.writes.commandBegan();
    }
    this.times.beforeUnseenCalls(kind === "process" && step.answer.from === "live");
  }

  stepEnded(step: OpenCall): void {
    if (this.openSteps.delete(step) && !step.isUnwanted?.()) this.moveOn();
  }

  end(): void {
    const { recorder, player, written, run } = this;
    outsideRuns(() => {
      run.recorder?.safely(() => {
        recorder?.end();
        if (recorder) written.noteResults(recorder);
      });
      const isWholeReplay = !run.fork && this.effects.track?.facts.roots && run.player?.unused.length === 0;
      const difference = player && isWholeReplay && written.difference(player);
      if (difference) run.warn(difference);
    });
  }

  private get hasForked(): boolean {
    return this.run.fork?.hasForked === true;
  }

  private learnKeysFor(command: string): void {
    const { actual } = this.effects.roots;
    if (!this.hasRunCommand) learnNestedKeys(actual, this.run.redactor);
    this.hasRunCommand = true;
    learnNamedKeys(actual, this.run.redactor, command);
  }

  /** A fork stops at its step in its parent's positions, and goes on in its own. */
  private moveOn(): void {
    if (this.player && !this.hasForked) this.player.position++;
    if (this.recorder) this.recorder.position++;
  }

  private open(given: string, use: PathUse): Access {
    const { view, overlay, recorder, places, stored } = this;
    const { call, change, keeps, source } = use;
    if (use.need === "content" && isCredentialFile(given)) learnFile(places.actual(given), this.run.redactor);
    const look = (file: string, isLast: boolean) => this.look(file, isLast, use);
    const { file, entry, missing, isIndirect } = resolvePath(given, !use.link, look, (text) => places.actual(text));
    if (missing.length > 0) this.beforeUse(file, use);
    if (change && isWithin(places.project, file)) this.project?.beforeWrite(file, use.tool);

    const isRecorded = !use.unrecorded && !use.insideTool;
    const isSmallFile = entry?.type === "file" && entry.size <= MAX_FILE_BYTES && !isInstalled(stored.path(file));
    if (change || (keeps && (isSmallFile || entry?.type === "folder"))) overlay?.copyUp(file, change ?? "edit");
    // The recorder learns of the keys in a file that it stores. It does not store every file that is read.
    const mayBeUnseen = !isRecorded || overlay !== undefined || isCredentialFile(file);
    if (use.need === "content" && isSmallFile && mayBeUnseen && mayHoldKeys(file)) stored.content(file);

    // Whatever is in the way of a missing path may be only in the shadow tree.
    const [top = file] = missing;
    const place = view.place(top) + file.slice(top.length);
    if (change && overlay && !isWithin(this.effects.scratch, place)) throw new Error("it has no copy there");
    const isKnown = source?.isKnown ?? true;
    const writes =
      change && isRecorded ? [...missing, file].map((one) => recorder?.beginWrite(one, change, isKnown)) : [];
    const endWrite = change && isRecorded ? this.player?.writes.begin(file, change) : undefined;
    const version = change && view.entry(file).version;
    const failure = call && isRecorded ? this.failures.begin(call, stored.path(file)) : undefined;

    const finish = (error?: unknown) => {
      endWrite?.(!error);
      if (change && !error && view.entry(file).version !== version) {
        if (entry?.type === "folder" && change !== "edit") overlay?.forgetFolder(file);
        if (!isRecorded) recorder?.forget(file);
        this.written.add(file, isRecorded);
        this.times.wrote();
      }
      this.run.recorder?.safely(() => {
        for (const end of writes) end?.(!error);
        // Resolving a path is more lenient than the system is with a link to nothing.
        if (error) failure?.note(error, change !== undefined && isIndirect && (entry?.type ?? "absent") === "absent");
      });
    };
    return {
      file,
      place,
      writes: change !== undefined,
      mayBlock: entry?.type === "other",
      isKnown: recorder?.isKnown(file) ?? true,
      failure: failure?.error && !this.hasForked ? failure.error : undefined,
      finish: (error) => outsideRuns(() => finish(error)),
    };
  }

  private look(file: string, isLast: boolean, use: PathUse): Entry | undefined {
    if (!isLast && (this.knownFolders.has(file) || OWN_PROCESS.test(file))) return undefined;
    if (isLast) this.beforeUse(file, use);
    if (use.unrecorded || isInstalled(this.stored.path(file))) return this.view.entry(file);

    const need = (isLast && use.need) || "type";
    if (!this.places.isInWorkspace(file)) this.player?.advance(file, need, !use.insideTool);
    const entry = this.view.entry(file);
    if (!use.insideTool && !this.run.ended) this.run.recorder?.safely(() => this.recorder?.look(file, entry, need));
    return entry;
  }

  private beforeUse(file: string, { change, tool }: PathUse): void {
    if (!isWithin(this.places.project, file) || (!change && isInstalled(this.stored.path(file)))) return;
    if (this.hasForked) this.fork?.beforeUse(file, change !== undefined);
    this.project?.beforeUse(file, tool);
  }
}
