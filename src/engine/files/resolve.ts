import path from "node:path";
import type { Entry } from "./disk.js";

const MAX_LINKS = 40;
const SEPARATORS = process.platform === "win32" ? /[\\/]/ : "/";

export interface Resolved {
  file: string;
  /** What is there. Nothing when a folder above it is missing. */
  entry?: Entry;
  /** The folders above it that are not there, from the top. */
  missing: string[];
  /** Whether it led through a link or `..`. A call may then fail where the same call on `file` would not. */
  isIndirect: boolean;
}

/**
 * Follows a path name by name, as the system does. The system cannot do it for us, since a link in the shadow tree or
 * on the disk may lead into the other. `look` gives nothing for a folder that is not worth a look.
 */
export function resolvePath(
  given: string,
  followsLast: boolean,
  look: (file: string, isLast: boolean) => Entry | undefined,
  actual: (target: string) => string,
): Resolved {
  const absolute = actual(given);
  const namesIn = (text: string) => text.split(SEPARATORS).filter((name) => name !== "" && name !== ".");
  let file = path.parse(absolute).root;
  const names = namesIn(absolute.slice(file.length));
  const missing: string[] = [];
  let entry: Entry | undefined;
  let links = 0;
  for (let name = names.shift(); name !== undefined; name = names.shift()) {
    file = path.join(file, name);
    if (name === "..") missing.pop();
    const isLast = names.length === 0;
    entry = missing.length > 0 ? undefined : look(file, isLast);
    if (entry?.target !== undefined && (followsLast || !isLast)) {
      if (++links > MAX_LINKS) return { file, entry, missing, isIndirect: true };
      const target = path.isAbsolute(entry.target) ? actual(entry.target) : entry.target;
      const { root } = path.parse(target);
      names.unshift(...namesIn(target.slice(root.length)));
      file = root || path.dirname(file);
      entry = undefined;
    } else if (!isLast && name !== ".." && (missing.length > 0 || (entry && entry.type !== "folder")))
      missing.push(file);
  }
  return {
    file,
    entry: entry ?? (missing.length > 0 ? undefined : look(file, true)),
    missing,
    isIndirect: links > 0 || absolute.includes(".."),
  };
}
