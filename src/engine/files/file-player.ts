/** Puts each path in its recorded state just before the agent looks at it, unless the user has edited it since. */

import path from "node:path";
import { type Body, bodyBytes, bodyText } from "../../../exporters/body.js";
import { placeholdersIn } from "../../../exporters/redaction/placeholder.js";
import { isCredentialFile, MAX_CREDENTIAL_BYTES, mayHoldKeys, storedContent } from "../../session/file-content.js";
import { type FileHistories, type FileHistory, type FileState, fileHistories } from "../../session/file-notes.js";
import { restoreSecrets } from "../../session/restore-secrets.js";
import type { RunCore } from "../call-scope.js";
import type { EffectsConfig, InputDifference } from "../effects.js";
import type { Need } from "./access.js";
import { type ChangeTimes, changeTime } from "./change-times.js";
import { bytesAt, entryAt, type Names, namesAt, statField } from "./disk.js";
import type { Overlay } from "./overlay.js";
import type { StoredFiles } from "./stored-files.js";
import { type LastWrite, WriteOrder } from "./write-order.js";

/** What changes by itself, and so is never an edit of the user's. */
const NEVER_EDITED = /^(\$TMP|\/proc|\/sys)\/|\/\.git(\/|$)/;
const CLUES = 5;
const CLUE_LENGTH = 200;

/** How far replay has come through one path's states. */
interface Progress {
  history: FileHistory;
  next: number;
  looks: number;
  state?: FileState;
  hasNames?: boolean;
  /** A state with a listing that is due, and waits for the agent to list the folder. */
  listing?: FileState;
  hasStat?: boolean;
  /** Set when the agent gets the user's file and not the recorded one. */
  isEdited?: boolean;
}

export interface PlayerParts {
  effects: EffectsConfig;
  overlay: Overlay;
  stored: StoredFiles;
  times: ChangeTimes;
  written: { readonly sinceCommand: ReadonlySet<string> };
  project?: { readonly changedPaths: ReadonlySet<string> };
}

export class FilePlayer {
  /** See `FileState.when`. */
  position = 0;
  readonly writes = new WriteOrder(() => this.position);
  readonly own: FileHistories;
  /** Of all the tracks, for each path the one that looked at it first. */
  readonly first: FileHistories = new Map();
  private readonly changed = new Set<string>();
  private readonly progress = new Map<string, Progress>();
  /** The contents that came from the session alone. */
  private readonly supplied = new Map<string, Body>();

  constructor(
    private readonly run: RunCore,
    private readonly parts: PlayerParts,
  ) {
    const { effects } = parts;
    this.own = effects.track ? fileHistories(effects.track) : new Map();
    for (const track of effects.from?.tracks.toSorted((a, b) => a.startMs - b.startMs) ?? []) {
      for (const [stored, history] of fileHistories(track)) {
        if (!this.first.has(stored)) this.first.set(stored, history);
        if (history.changed) this.changed.add(stored);
      }
    }
  }

  isChanged(stored: string): boolean {
    return (
      this.changed.has(stored) ||
      (stored.startsWith("./") && this.parts.project?.changedPaths.has(stored.slice(2)) === true)
    );
  }

  /** Whether the run only read the path, so that it is an input which the user may edit. */
  isInput(stored: string): boolean {
    return this.first.has(stored) && !this.isChanged(stored) && !NEVER_EDITED.test(stored);
  }

  hasSupplied(text: string): boolean {
    return [...this.supplied].some(([file, body]) => bodyText(body).includes(text) && !bytesAt(file)?.includes(text));
  }

  /** `isCounted` is false for a look that the recording has not counted. */
  advance(file: string, need: Need, isCounted: boolean): void {
    const stored = this.parts.stored.path(file);
    const hasForked = this.run.fork?.hasForked === true;
    const progress = this.progress.get(file) ?? this.begin(file, stored, hasForked);
    if (!progress) return;
    if (isCounted && !hasForked) progress.looks++;
    const { states, contents } = progress.history;
    for (let state = states[progress.next]; state; state = states[++progress.next]) {
      const isLacking = (need === "names" && !progress.hasNames) || (need === "stat" && !progress.hasStat);
      const isAhead = isLacking && state.version === progress.state?.version;
      if (progress.next > 0 && !isAhead && !isDue(state, this.position, progress.looks)) break;
      if (!isAhead) progress.looks = Math.max(progress.looks, state.when[2]);
      this.apply(file, stored, state, progress);
    }
    if (need === "names" && progress.listing) {
      const next = states.find((state, index) => index >= progress.next && state.names);
      this.list(file, stored, progress.listing, next);
      progress.listing = undefined;
    }
    if (need === "content" && contents.get(progress.state?.version ?? -1) === null)
      this.requireOnDisk(file, stored, progress);
  }

  /** A process that the recording lacks, or that looks at more now, starts from the state in which the run found a path. */
  private begin(file: string, stored: string, hasForked: boolean): Progress | undefined {
    const own = this.own.get(stored);
    const history = own ?? this.first.get(stored);
    if (!history) return undefined;
    const states = own ? history.states : history.states.slice(0, 1);
    const isWrittenLive = () => changeTime(entryAt(file)) > this.parts.times.start;
    const isSettled = (!own || hasForked) && (this.parts.overlay.isCovered(file) || (hasForked && isWrittenLive()));
    const progress = { history: { ...history, states: isSettled ? [] : states }, next: 0, looks: 0 };
    this.progress.set(file, progress);
    return progress;
  }

  private apply(file: string, stored: string, state: FileState, progress: Progress): void {
    if (state.version !== progress.state?.version) {
      Object.assign(progress, { hasNames: false, hasStat: false, listing: undefined });
      if (!state.own) progress.isEdited ||= !this.restore(file, stored, state, progress.history);
    }
    progress.state = state;
    if (progress.isEdited) return;
    if (state.names) progress.listing = state;
    if (state.stat && this.parts.overlay.entry(file).type !== "absent")
      this.parts.overlay.showStat(file, statOf(state));
    progress.hasNames ||= state.names !== undefined;
    progress.hasStat ||= state.stat !== undefined;
  }

  /** False when the path is left as the user has it. */
  private restore(file: string, stored: string, state: FileState, { contents }: FileHistory): boolean {
    const recorded = contents.get(state.version) ?? undefined;
    const size = Number(statField(statOf(state), "size"));
    const today = this.parts.overlay.entry(file);
    const current = recorded && this.parts.stored.content(file);
    const { roots, asRecorded } = this.parts.effects;
    const isSame =
      today.type === state.type &&
      (today.target && roots.asRecorded(today.target)) === (state.target && roots.asRecorded(state.target)) &&
      (today.type !== "file" || (recorded ? this.run.isSameText(recorded.data, current?.data) : today.size === size));
    // Its values are not stored, so the user's own is the only one that can be served.
    if (isSame && today.size !== size && isCredentialFile(file)) this.report(stored, "changed");
    if (isSame) return true;

    if (today.type !== "absent" && !asRecorded && this.isInput(stored)) {
      this.report(stored, state.type === "absent" ? "added" : "changed", cluesTo(recorded, current));
      return false;
    }
    if (state.type === "absent") {
      // A path's first version comes before all of this process's writes to it.
      const write = this.writes.last(file);
      if (!write || (state.version > 1 && write.position <= state.when[0])) this.remove(file);
      return true;
    }
    const mode = Number(statField(statOf(state), "mode"));
    this.parts.overlay.put(file, {
      type: state.type,
      target: state.target,
      bytes: recorded && this.servedBytes(file, recorded),
      size,
      mode,
    });
    if (recorded) this.supplied.set(file, recorded);
    const hidden = today.type === "absent" && isCredentialFile(file) && placeholdersIn(recorded?.data ?? "");
    if (hidden && hidden.length > 0) this.report(stored, "redacted", hidden.slice(0, CLUES));
    return true;
  }

  /** A fork's live calls need the key in a settings file, also in one that the run rewrote. */
  private servedBytes(file: string, recorded: Body): Buffer {
    const needsKeys = this.run.fork && mayHoldKeys(file) && placeholdersIn(recorded.data).length > 0;
    const entry = needsKeys ? entryAt(file) : undefined;
    const own = entry?.type === "file" && entry.size <= MAX_CREDENTIAL_BYTES && bytesAt(file);
    if (!own) return bodyBytes(recorded);
    return Buffer.from(restoreSecrets(recorded.data, String(own), storedContent(file, own, this.run.redactor).data));
  }

  /** A command cannot have removed what the agent wrote after it, so such a state is only out of step. */
  private remove(file: string): void {
    if (!this.parts.written.sinceCommand.has(file)) this.parts.overlay.put(file, { type: "absent" });
  }

  /** A listing may be served late, or to a call that a write has overtaken. It must not undo that write. */
  private list(folder: string, stored: string, { names: recorded = [], when }: FileState, next?: FileState): void {
    const { overlay } = this.parts;
    // Positions do not tell the order of a write and a listing that share one. Other signs must.
    const isAfterListing = (write: LastWrite | undefined, hasOtherSign: boolean) =>
      write !== undefined && (write.position === when[0] ? hasOtherSign : write.position > when[0]);
    const nextNames = next && new Map(next.names);
    const names: Names = new Map(recorded.flatMap(([name, type]) => (type === "own" ? [] : [[name, type] as const])));
    const listed = new Set(recorded.map(([name]) => name));
    for (const [name, type] of names) {
      const file = path.join(folder, name);
      if (!overlay.isRemoved(file) || isAfterListing(this.writes.last(file), nextNames?.has(name) === false)) continue;
      overlay.put(file, { type });
    }
    // What the recording knows and no longer lists was removed by a command.
    const earlier = overlay.listings.get(folder);
    for (const name of overlay.names(folder).keys()) {
      if (listed.has(name) || !(earlier?.has(name) || this.isChanged(`${stored}/${name}`))) continue;
      const file = path.join(folder, name);
      const write = this.writes.last(file);
      if (isAfterListing(write, !write?.isFollowed || nextNames?.get(name) === "own")) continue;
      if (overlay.place(file) !== file) this.remove(file);
    }
    for (const name of this.addedInputs(folder, stored, names)) {
      names.set(name, "file");
      this.report(`${stored}/${name}`, "added", [name]);
    }
    overlay.listings.set(folder, names);
  }

  /** An agent that read every file of a folder, such as its prompts, would read a new one too: that is an edit. */
  private addedInputs(folder: string, stored: string, recorded: Names): string[] {
    if (this.parts.effects.asRecorded || !this.isInput(stored)) return [];
    const filesOf = (names: Names) => [...names.keys()].filter((name) => names.get(name) === "file" && name[0] !== ".");
    const wasRead = (name: string) =>
      this.isInput(`${stored}/${name}`) && this.own.get(`${stored}/${name}`)?.contents.size;
    const siblings = (name: string) => filesOf(recorded).filter((other) => path.extname(other) === path.extname(name));
    const added = filesOf(namesAt(folder)).filter(
      (name) => !recorded.has(name) && !this.isChanged(`${stored}/${name}`),
    );
    return added.filter((name) => siblings(name).length > 0 && siblings(name).every(wasRead));
  }

  private requireOnDisk(file: string, stored: string, { isEdited }: Progress): void {
    if (isEdited || (this.parts.overlay.place(file) === file && !this.isChanged(stored))) return;
    const message = `The session lacks the content of ${stored}, which was over the limit, and the disk does not have it as it was.`;
    throw this.run.stop({ reason: "cannotGoLive", step: this.run.player?.dueStep ?? 0, message });
  }

  private report(name: string, how: InputDifference["how"], clues: string[] = []): void {
    this.parts.effects.onDifference({ kind: "file", name, how, clues });
  }
}

/**
 * A state began somewhere between two recorded looks. Steps that run side by side shift the position a little, and
 * caches change the number of looks, so either is enough.
 */
function isDue({ when: [at, previous, looksThen] }: FileState, position: number, looks: number): boolean {
  if (position > at || (position === at && at > previous)) return true;
  return looks >= looksThen && (position > previous || at === previous);
}

function statOf({ stat }: FileState): bigint[] {
  return stat?.split(" ").map(BigInt) ?? [];
}

/** Some of the lines that only one of the two has. */
function cluesTo(...bodies: (Body | undefined)[]): string[] {
  const [before = new Set<string>(), now = new Set<string>()] = bodies.map(
    (body) => new Set(body ? bodyText(body).split(/\r?\n/) : []),
  );
  const only = (lines: Set<string>, other: Set<string>) =>
    [...lines].filter((line) => line.trim() && !other.has(line)).slice(0, CLUES);
  return [...only(now, before), ...only(before, now)].map((line) => line.trim().slice(0, CLUE_LENGTH));
}
