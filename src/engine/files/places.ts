/** The several paths of one file: as the agent names it, on this machine, in the shadow tree and in a fork's workspace. */
import path from "node:path";
import { orNothing } from "../../base/or-nothing.js";
import { isWithin, type RootFolders } from "../../session/roots.js";
import type { Session } from "../../session/session.js";
import type { EffectsConfig } from "../effects.js";
import { existsSync } from "./disk.js";

// Taken now, since the boundary replaces it.
const realCwd = process.cwd.bind(process);
/** Stands for a working folder that has been deleted, in which no path exists. */
const DELETED_FOLDER = path.resolve("/(deleted)");
const INSTALLED = /^.*?[\\/]node_modules(?=[\\/]|$)/;
/** A conversation's first requests hold its system prompt, and its last ones hold all the rest. */
const REQUESTS_SEARCHED = 5;

export class Places {
  readonly tree: string;
  readonly project: string;
  /** Set once a fork has its workspace. */
  workspace: string | undefined;
  /** The project and home folders, the inner one first, each with the name by which the agent is to know it. */
  readonly shownFolders: [actual: string, shown: string][];
  /** Longest first. */
  private readonly aliases: [from: string, to: string][];

  constructor({ roots, scratch, from }: EffectsConfig) {
    const { actual, recorded } = roots;
    this.tree = path.join(scratch, "overlay");
    this.project = actual.project;
    const moved = (["project", "home"] as const).filter((name) => recorded[name] !== actual[name]);
    const isNamed =
      from !== undefined && moved.length > 0 && [recorded.project, recorded.home].some((one) => promptsName(from, one));
    const shown = isNamed ? recorded : actual;
    this.shownFolders = [
      [actual.project, shown.project],
      [actual.home, shown.home],
    ];
    this.shownFolders.sort(([a], [b]) => b.length - a.length);
    const names = Object.keys(actual) as (keyof RootFolders)[];
    this.aliases = [actual, recorded, ...roots.others]
      .flatMap((folders) => names.map((name): [string, string] => [folders[name], actual[name]]))
      .filter(([folder]) => path.dirname(folder) !== folder)
      .sort(([a], [b]) => b.length - a.length);
  }

  /** The absolute path on this machine. `..` is left in it, since it may follow a link. */
  actual(given: string): string {
    if (!path.isAbsolute(given)) return `${this.unshadow(orNothing(realCwd) ?? DELETED_FOLDER)}${path.sep}${given}`;
    const file = this.unshadow(given);
    const [from, to] = this.aliases.find(([folder]) => isWithin(folder, file)) ?? [];
    if (from === undefined || from === to) return file;
    // The agent may be installed in a folder that was a root when recording.
    return existsSync(INSTALLED.exec(file)?.[0] ?? "") ? file : to + file.slice(from.length);
  }

  /** A real path as the agent is to see it. */
  shown(place: string): string {
    const file = this.unshadow(place);
    const [actual, shown] = this.shownFolders.find(([folder]) => isWithin(folder, file)) ?? ["", ""];
    const isRoot = [actual, shown].some((folder) => path.dirname(folder) === folder);
    // An installed package keeps its real path, by which the loader finds the packages that it needs.
    return isRoot || (actual !== this.project && INSTALLED.test(file)) ? file : shown + file.slice(actual.length);
  }

  /** Where the run's own copy of a file is, or would be. */
  shadow(file: string): string {
    if (this.isInWorkspace(file)) return this.inWorkspace(file);
    return path.join(this.tree, file.replace(/^(\w):/, "$1"));
  }

  unshadow(place: string): string {
    const { workspace, tree } = this;
    if (workspace && isWithin(workspace, place)) return this.project + place.slice(workspace.length);
    if (!isWithin(tree, place)) return place;
    const file = place.slice(tree.length) || path.sep;
    return process.platform === "win32" ? file.replace(/^\\(\w)/, "$1:") : file;
  }

  /** Installed packages are read from the real folder until something needs them in the workspace. */
  isInWorkspace(file: string): boolean {
    if (!this.workspace || !isWithin(this.project, file)) return false;
    const installed = INSTALLED.exec(file.slice(this.project.length))?.[0];
    return installed === undefined || existsSync(this.workspace + installed);
  }

  inWorkspace(file: string, workspace = this.workspace ?? ""): string {
    return path.join(workspace, file.slice(this.project.length));
  }

  /** What the copy of a link is to hold, so that following it never leads to a real file. */
  linkTarget(link: string, target: string): string {
    const home = this.isInWorkspace(link) ? (this.workspace as string) : this.tree;
    if (isWithin(home, path.resolve(path.dirname(this.shadow(link)), target))) return target;
    return this.shadow(this.actual(path.resolve(path.dirname(link), target)));
  }
}

/** Code that is installed, and so not recorded. */
export function isInstalled(storedPath: string): boolean {
  return INSTALLED.test(storedPath);
}

/** An agent that tells the model its folder may also send a hash of it, and gets answers that name it. */
function promptsName({ steps }: Session, folder: string): boolean {
  const requests = steps.filter(({ kind }) => kind === "model" || kind === "http");
  const searched = new Set([...requests.slice(0, REQUESTS_SEARCHED), ...requests.slice(-REQUESTS_SEARCHED)]);
  const inJson = JSON.stringify(folder).slice(1, -1);
  return (
    path.dirname(folder) !== folder && [...searched].some(({ payload }) => payload?.requestBody().data.includes(inJson))
  );
}
