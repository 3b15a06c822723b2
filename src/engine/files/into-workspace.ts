/** What a fork takes along from its past when the project's files move to its workspace. */
import path from "node:path";
import { bodyBytes } from "../../../exporters/body.js";
import { isWithin } from "../../session/roots.js";
import type { EffectsConfig } from "../effects.js";
import { bytesAt, entryAt, linkSync, namesAt, renameSync, statField } from "./disk.js";
import type { FilePlayer } from "./file-player.js";
import type { Overlay } from "./overlay.js";
import type { Places } from "./places.js";

export interface ForkFiles {
  places: Places;
  overlay: Overlay;
  player: FilePlayer;
}

/** Writes a file of the workspace, by its path in the project. */
type Put = (name: string, bytes: Uint8Array | undefined, mode?: number) => void;

/**
 * Gives a new workspace the run's inputs as the agent has had them, and what the agent wrote. `isCurrent` is false for a
 * file that a command may have changed since that write, and that the workspace has right already.
 */
export function fillWorkspace(
  put: Put,
  { places, player }: ForkFiles,
  { roots, asRecorded }: EffectsConfig,
  isCurrent: (file: string, name: string) => boolean,
): void {
  const copy = (name: string, place: string) =>
    put(name, bytesAt(place), Number(statField(entryAt(place).stat, "mode")));
  for (const [stored, { contents }] of player.first) {
    const [recorded] = contents.values();
    const file = roots.local(stored);
    if (!recorded || !stored.startsWith("./") || !isWithin(places.project, file) || !player.isInput(stored)) continue;
    const isUsers = entryAt(file).type === "file" && (!asRecorded || player.holdsSame(file, recorded));
    if (isUsers) copy(stored.slice(2), file);
    else put(stored.slice(2), bodyBytes(recorded));
  }
  for (const file of filesInShadow(places, places.project)) {
    const name = path.relative(places.project, file).replaceAll(path.sep, "/");
    if (isCurrent(file, name)) copy(name, places.shadow(file));
  }
}

/** A file keeps its times and ids when it moves, or an agent would think that someone changed it since it was read. */
export function enterWorkspace(workspace: string, { places, overlay }: ForkFiles): void {
  const known = [...overlay.stats.keys()].filter((file) => isWithin(places.project, file));
  const files = new Set([...known, ...filesInShadow(places, places.project)]);
  const before = [...files].map((file) => ({ file, place: overlay.place(file), entry: overlay.entry(file) }));
  places.workspace = workspace;
  for (const { file, place, entry } of before) {
    overlay.stats.delete(file);
    const moved = overlay.place(file);
    if (entry.type !== "file" || moved === place || !bytesAt(moved)?.equals(bytesAt(place) ?? Buffer.alloc(0)))
      continue;
    // A descriptor that the agent has open on the shadow's copy must go on to write in the workspace.
    if (place !== file && statField(entryAt(place).stat, "nlink") === 1n) {
      linkSync(place, `${place}.moved`);
      renameSync(`${place}.moved`, moved);
    }
    overlay.showStat(file, entry.stat);
  }
}

function filesInShadow(places: Places, folder: string): string[] {
  return [...namesAt(places.shadow(folder))].flatMap(([name, type]) => {
    const file = path.join(folder, name);
    if (name === "node_modules" || name === ".git") return [];
    return type === "folder" ? filesInShadow(places, file) : type === "file" ? [file] : [];
  });
}
