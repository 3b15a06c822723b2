/** Moves a fork's project files from the overlay to its workspace, with what they take along from the past. */
import path from "node:path";
import { bodyBytes } from "../../../exporters/body.js";
import { withoutTags } from "../../../exporters/redaction/placeholder.js";
import { isWithin } from "../../session/roots.js";
import type { EffectsConfig } from "../effects.js";
import type { PutFile } from "../workspace/fork-project.js";
import type { Project } from "../workspace/project.js";
import { fileTime } from "./change-times.js";
import { bytesAt, entryAt, linkSync, namesAt, renameSync, statField } from "./disk.js";
import type { FilePlayer } from "./file-player.js";
import type { Overlay } from "./overlay.js";
import type { Places } from "./places.js";
import type { StoredFiles } from "./stored-files.js";
import type { WrittenFiles } from "./written-files.js";

export interface ForkParts {
  effects: EffectsConfig;
  project: Project;
  places: Places;
  overlay: Overlay;
  player: FilePlayer;
  stored: StoredFiles;
  written: WrittenFiles;
}

export class ForkFiles {
  /** When the workspace was made. A file there that is no newer has not been changed by the run. */
  madeAt = 0n;
  private readonly marker: string;

  constructor(private readonly parts: ForkParts) {
    this.marker = path.join(parts.effects.scratch, "workspace-made");
    parts.project.onWorkspace = (put) => this.fill(put);
  }

  /** After the fork step, before a file of the project is used. An agent that only reads its inputs needs no workspace. */
  beforeUse(file: string, writes: boolean): void {
    const { effects, project, places, player, stored } = this.parts;
    if (places.workspace) return;
    const isOverlayEnough = !writes && (player.isInput(stored.path(file)) || !effects.from?.facts.roots);
    const workspace = isOverlayEnough ? project.madeWorkspace : project.workspace("files");
    if (workspace) this.enter(workspace);
  }

  /** Gives a new workspace the run's inputs as the agent has had them, and what the agent wrote. */
  private fill(put: PutFile): void {
    const { effects, project, places, player, stored, written } = this.parts;
    const copy = (name: string, from: string) =>
      put(name, bytesAt(from), Number(statField(entryAt(from).stat, "mode")));
    for (const [name, { contents }] of player.first) {
      const [recorded] = contents.values();
      const file = effects.roots.local(name);
      if (!recorded || !name.startsWith("./") || !isWithin(places.project, file) || !player.isInput(name)) continue;
      // One that equals the recorded one also has the secrets that the session lacks.
      const isUsers =
        !effects.asRecorded || withoutTags(stored.content(file)?.data ?? "") === withoutTags(recorded.data);
      if (isUsers && entryAt(file).type === "file") copy(name.slice(2), file);
      else put(name.slice(2), bodyBytes(recorded));
    }
    for (const file of this.filesInShadow(places.project)) {
      const name = path.relative(places.project, file).replaceAll(path.sep, "/");
      // A command may have changed a file since it was written. The workspace has that right, unless git ignores the file.
      const isCurrent = written.sinceCommand.has(file) || (written.has(file) && !project.changedPaths.has(name));
      if (isCurrent) copy(name, places.shadow(file));
    }
    fileTime(this.marker);
  }

  /** A file keeps its times and ids when it moves, or an agent would think that someone changed it since it was read. */
  private enter(workspace: string): void {
    const { places, overlay } = this.parts;
    const known = [...overlay.stats.keys()].filter((file) => isWithin(places.project, file));
    const files = new Set([...known, ...this.filesInShadow(places.project)]);
    const before = [...files].map((file) => ({ file, place: overlay.place(file), entry: overlay.entry(file) }));
    places.workspace = workspace;
    this.madeAt = fileTime(this.marker);
    for (const { file, place, entry } of before) {
      overlay.stats.delete(file);
      const moved = overlay.place(file);
      const bytes = entry.type === "file" && moved !== place ? bytesAt(place) : undefined;
      if (!bytes || !bytesAt(moved)?.equals(bytes)) continue;
      // A descriptor that the agent has open on the shadow's copy must go on to write in the workspace.
      if (place !== file && statField(entryAt(place).stat, "nlink") === 1n) {
        linkSync(place, `${this.marker}.link`);
        renameSync(`${this.marker}.link`, moved);
      }
      overlay.showStat(file, entry.stat);
    }
  }

  private filesInShadow(folder: string): string[] {
    return [...namesAt(this.parts.places.shadow(folder))].flatMap(([name, type]) => {
      const file = path.join(folder, name);
      if (name === "node_modules" || name === ".git") return [];
      return type === "folder" ? this.filesInShadow(file) : type === "file" ? [file] : [];
    });
  }
}
