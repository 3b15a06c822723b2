import fs from "node:fs";
import path from "node:path";
import { isWithin } from "../../session/roots.js";

/** A real folder, and the place of its copy. */
export type Mount = [from: string, to: string];

/**
 * What a link in a workspace may say, given what it says at `from` in the real folder. One into a copied folder goes to
 * the copy. One that leads elsewhere is kept only if `mayLeave`, and never if the real folder lies behind it.
 */
export function safeTarget([from, to]: Mount, target: string, mounts: readonly Mount[], mayLeave: boolean) {
  const named = path.resolve(path.dirname(from), target);
  const reached = realPlace(named);
  const copy = copyOf(named, mounts) ?? copyOf(reached, mounts);
  if (copy === undefined) return mayLeave && !mounts.some(([real]) => isWithin(reached, real)) ? named : undefined;
  // A `..` after a name may go back through another link, to a place that the text does not show.
  const isPlain = !path.isAbsolute(target) && /^(\.\.?([\\/]|$))*(?!(.*[\\/])?\.\.([\\/]|$))/s.test(target);
  const staysInside = mounts.some(([, top]) => isWithin(top, to) && climbsWithin(top, to, target));
  if (isPlain && staysInside && path.resolve(path.dirname(to), target) === copy) return target;
  return path.relative(path.dirname(to), copy) || ".";
}

function climbsWithin(top: string, link: string, target: string): boolean {
  const ups = target.split(/[\\/]/).filter((name) => name === "..");
  return isWithin(top, path.resolve(path.dirname(link), ...ups));
}

function copyOf(file: string, mounts: readonly Mount[]): string | undefined {
  const [from, to] = mounts.findLast(([real]) => isWithin(real, file)) ?? [];
  return from && to && path.join(to, path.relative(from, file));
}

/** As `realpath`, also for a path whose end does not exist. */
export function realPlace(file: string): string {
  try {
    return fs.realpathSync(file);
  } catch {
    const folder = path.dirname(file);
    return folder === file ? file : path.join(realPlace(folder), path.basename(file));
  }
}
