/** The folders that differ between machines and checkouts, and so are left out of stored paths and of matching. */
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

/** Real, absolute paths. */
export interface RootFolders {
  project: string;
  home: string;
  temp: string;
}

const PREFIXES = { project: ".", home: "~", temp: "$TMP" };
const NAMES = Object.keys(PREFIXES) as (keyof RootFolders)[];

export function rootFolders(project: string): RootFolders {
  const real = (folder: string) => (fs.existsSync(folder) ? fs.realpathSync(folder) : path.resolve(folder));
  return { project: real(project), home: real(os.homedir()), temp: real(os.tmpdir()) };
}

/** Whether `file` is `folder` or lies under it. Both are normalized and absolute. */
export function isWithin(folder: string, file: string): boolean {
  if (!file.startsWith(folder)) return false;
  return file.length === folder.length || file[folder.length] === path.sep || folder.endsWith(path.sep);
}

/** Replaces each folder wherever `text` names it as a whole path, or as the start of one. */
export function replaceFolders(text: string, pairs: readonly (readonly [from: string, to: string])[]): string {
  if (pairs.every(([from, to]) => from === to)) return text;
  const wanted = new Map(pairs.filter(([from]) => path.dirname(from) !== from).toReversed());
  if (![...wanted].some(([from, to]) => from !== to && text.includes(from))) return text;
  const longestFirst = [...wanted.keys()].sort((a, b) => b.length - a.length);
  const choices = longestFirst.map((folder) => folder.replace(/[^\w/]/g, (sign) => `[\\${sign}]`)).join("|");
  // In JSON a path may follow an escape, such as `\n`.
  const folders = new RegExp(`(?<=^|[^\\w.-]|\\\\[nrt])(?:${choices})(?![\\w-]|\\.\\w)`, "g");
  return text.replace(folders, (folder) => wanted.get(folder) ?? folder);
}

/** The root folders of this run, and of the recording that it is answered from. When recording, they are the same. */
export class Roots {
  private moves: (readonly [from: string, to: string])[] | undefined;

  constructor(
    readonly actual: RootFolders,
    readonly recorded: RootFolders = actual,
    /** Where the recording also ran, if it is a fork that was made in another checkout. */
    readonly others: readonly RootFolders[] = [],
  ) {}

  /** A path of this machine as a session stores it: `./calc.js`, `~/.gitconfig`, `$TMP/x`, or absolute. */
  stored(file: string): string {
    const name = NAMES.find((root) => isWithin(this.actual[root], file));
    if (!name) return file.replaceAll(path.sep, "/");
    const rest = file.slice(this.actual[name].length).split(path.sep).filter(Boolean);
    return [PREFIXES[name], ...rest].join("/");
  }

  /** Where a stored path is on this machine. A session may come from a stranger, so it may be anywhere. */
  local(stored: string): string {
    const [prefix, ...rest] = stored.split("/");
    const name = NAMES.find((root) => PREFIXES[root] === prefix);
    return name ? path.join(this.actual[name], ...rest) : path.resolve(stored);
  }

  /** Text with this run's folders spelled as the recording's were, so that it can be compared with recorded text. */
  asRecorded(text: string): string {
    this.moves ??= [this.actual, this.recorded, ...this.others].flatMap((folders) =>
      NAMES.map((name) => [folders[name], this.recorded[name]] as const),
    );
    return replaceFolders(text, this.moves);
  }

  /** The reverse, for recorded text that is to act on this machine. */
  asActual(text: string): string {
    return new Roots(this.recorded, this.actual, this.others).asRecorded(text);
  }
}
