import fs from "node:fs";
import path from "node:path";
import { bodyBytes } from "../../../exporters/body.js";
import { placeholdersIn } from "../../../exporters/redaction/placeholder.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { orNothing } from "../../base/or-nothing.js";
import type { FileState } from "../../session/changes.js";
import { restoreSecrets } from "../../session/restore-secrets.js";
import type { Roots } from "../../session/roots.js";
import { Disk, keyOf, type RawState, redactState } from "./disk.js";
import { Git } from "./git.js";
import { type Mount, safeTarget } from "./links.js";
import { clearPlace, putFile, realFolder } from "./put.js";

export interface WriterOptions {
  /** The project in the workspace, and the real one as it is today. */
  folder: string;
  today: string;
  mounts: readonly Mount[];
  roots: Roots;
  redactor: Redactor;
  /** The commit that the workspace is to be at, which may have a file that the session does not. */
  head?: string;
}

/** Puts stored states on the disk. What a session does not hold of a file is looked for in the real folder. */
export class StateWriter {
  /** Sentences about files that are not quite as they were. */
  readonly warnings: string[] = [];
  /** Sentences about files that could not be put back at all. */
  readonly missing: string[] = [];

  constructor(private readonly options: WriterOptions) {}

  write(states: ReadonlyMap<string, FileState>): void {
    const { folder } = this.options;
    // A folder may take the place of a file that goes, and the other way round.
    for (const [name, { type }] of states) if (type === "absent") putFile(folder, name, undefined);
    for (const [name, state] of [...states].sort(([a], [b]) => (a < b ? -1 : 1))) {
      if (state.type === "folder") realFolder(folder, name.split("/"), true);
      if (state.type === "link") this.writeLink(name, state.target);
      if (state.type === "file") putFile(folder, name, this.withSecrets(name, state), state.mode);
      if (state.type === "lacking") this.findAgain(name, state);
    }
  }

  private writeLink(name: string, stored: string): void {
    const { folder, today, mounts, roots } = this.options;
    const target = roots.asActual(stored);
    const now = new Disk(today).read(name);
    const isUsersOwn = now.type === "link" && now.target === target;
    const safe = safeTarget([path.join(today, name), path.join(folder, name)], target, mounts, isUsersOwn);
    const place = clearPlace(folder, name, safe !== undefined);
    if (place && safe !== undefined) fs.symlinkSync(safe, place);
    else this.warnings.push(`The link ${name} leads out of the project, and was left out.`);
  }

  /** The file itself if some version of it redacts to the stored text, else the stored text with the secrets that one has. */
  private withSecrets(name: string, state: FileState & { type: "file" }): Buffer {
    const stored = bodyBytes(state.content);
    if (!state.redacted) return stored;
    let { data } = state.content;
    for (const version of this.versions(name)) {
      const redacted = this.redact(name, version);
      if (version.type !== "file" || redacted.type !== "file") continue;
      if (bodyBytes(redacted.content).equals(stored)) return version.bytes;
      if (redacted.content.encoding === "utf8")
        data = restoreSecrets(data, String(version.bytes), redacted.content.data);
    }
    const bytes = bodyBytes({ ...state.content, data });
    if (placeholdersIn(String(bytes)).length > 0) this.warnings.push(`${name} has placeholders where it had secrets.`);
    return bytes;
  }

  private findAgain(name: string, state: FileState & { type: "lacking" }): void {
    const { folder, today } = this.options;
    const isIt = (version: RawState) => keyOf(this.redact(name, version)).slice(1) === state.digest;
    const [now, ...committed] = this.versions(name);
    const found = committed.find(isIt);
    const place = now && state.digest !== "" && isIt(now) && clearPlace(folder, name, true);
    if (place) {
      const from = path.join(today, name);
      fs.copyFileSync(from, place, fs.constants.COPYFILE_FICLONE);
      fs.chmodSync(place, state.mode);
      fs.utimesSync(place, new Date(), fs.statSync(from).mtime);
      return;
    }
    putFile(folder, name, found?.type === "file" ? found.bytes : undefined, state.mode);
    if (found) return;
    const lacks = `The session lacks ${name}, since ${state.why}`;
    if (state.digest === "") this.warnings.push(`${lacks}.`);
    else this.missing.push(`${lacks}, and today's folder does not have it as it was.`);
  }

  /** Today's file, and the committed one. */
  private versions(name: string): RawState[] {
    const { today, head } = this.options;
    const committed = () => new Git(today).objects([`${head}:./${name}`])[0];
    const object = head && !name.includes("\n") ? orNothing(committed) : undefined;
    const bytes = object?.type === "blob" ? [object.bytes] : [];
    return [new Disk(today).read(name), ...bytes.map((one): RawState => ({ type: "file", mode: 0o644, bytes: one }))];
  }

  private redact(name: string, state: RawState): FileState {
    return redactState(path.join(this.options.today, name), state, this.options.redactor);
  }
}
