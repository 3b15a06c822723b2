import fs from "node:fs";
import path from "node:path";
import { isWithin, type Roots, replaceFolders } from "../../session/roots.js";
import type { RunFiles } from "../files/run-files.js";
import { outsideRuns } from "../shared-state.js";

type Pair = readonly [from: string, to: string];

// biome-ignore lint/suspicious/noTemplateCurlyInString: shell syntax
const HOME_NAMES = ["~", "$HOME", "${HOME}"];
const ABSOLUTE_PATH = /(?<![\w.~/-])\/[^\s"'`:;|&<>()$*?\\]+/g;

/** Moves a command that runs during a fork or a replay to where the agent's files really are, and hides that it did. */
export class Relocation {
  private readonly moved: Pair[];
  /** A shell's own names for a project that is in the home folder. */
  private readonly byHome: Pair[];
  /** The end of each stream's last chunk, while it may be the start of a folder's name. */
  private readonly heldBack = new Map<string, string>();

  constructor(
    private readonly roots: Roots,
    private readonly files: RunFiles | undefined,
    workspace: string | undefined,
    /** The folder in which the agent believes that it works. */
    cwd: string,
  ) {
    const { actual, recorded } = roots;
    const named = isWithin(recorded.project, cwd) ? recorded.project : actual.project;
    this.moved = [named, actual.project].map((project) => [project, workspace ?? actual.project]);
    const below = isWithin(actual.home, actual.project) && path.relative(actual.home, actual.project);
    this.byHome = workspace && below ? HOME_NAMES.map((home) => [`${home}/${below}`, workspace]) : [];
  }

  /** A word of the command, its folder or its input, as the child must get it. */
  inward(text: string): string {
    const actual = this.roots.asActual(text);
    for (const [file] of actual.matchAll(ABSOLUTE_PATH)) outsideRuns(() => this.findInOverlay(path.resolve(file)));
    return replaceFolders(actual, [...this.moved, ...this.byHome]);
  }

  inwardBytes(bytes: Buffer): Buffer {
    const text = bytes.toString();
    return Buffer.from(text).equals(bytes) ? Buffer.from(this.inward(text)) : bytes;
  }

  /** Output, as the agent must get it. Call it with no bytes when the stream ends. */
  outward(stream: string, bytes?: Buffer): Buffer {
    const asBytes = (text: string) => Buffer.from(text).toString("latin1");
    const back = this.moved.map(([from, to]): Pair => [asBytes(to), asBytes(from)]);
    const text = (this.heldBack.get(stream) ?? "") + (bytes?.toString("latin1") ?? "");
    const kept = bytes ? text.length - Math.max(...back.map(([folder]) => begunLength(text, folder))) : text.length;
    this.heldBack.set(stream, text.slice(kept));
    return Buffer.from(replaceFolders(text.slice(0, kept), back), "latin1");
  }

  /** A file outside the project is in the overlay if the agent wrote it, or made the folder that it is to be in. */
  private findInOverlay(file: string): void {
    const { files } = this;
    if (!files || isWithin(this.roots.actual.project, file) || isWithin(file, this.roots.actual.project)) return;
    if (this.moved.some(([from]) => from === file)) return;
    const isOnlyInOverlay = (one: string) => !fs.existsSync(one) && fs.existsSync(files.realPath(one));
    const isInOverlay = files.isWritten(file) || isOnlyInOverlay(file) || isOnlyInOverlay(path.dirname(file));
    if (isInOverlay) this.moved.push([file, files.realPath(file, { change: "edit" })]);
  }
}

/** How much of `folder`, short of all of it, `text` ends with. */
function begunLength(text: string, folder: string): number {
  for (let length = folder.length - 1; length > 0; length--) if (text.endsWith(folder.slice(0, length))) return length;
  return 0;
}
