/** What a workspace needs of today's folder, since neither git nor the session has it. */
import fs from "node:fs";
import path from "node:path";
import { isWithin } from "../../session/roots.js";
import { PACKAGES } from "./commit-baseline.js";
import { entriesOf, statsOf } from "./disk.js";
import { type Mount, realPlace, safeTarget } from "./links.js";
import { workspaceGit } from "./write-repository.js";

/** What today's folder has and git knows nothing of: repositories inside it, and what the workspace's own rules ignore. */
export function notInGit(tops: Mount, onlyRepositories = false): Mount[] {
  const whole: Mount[] = [];
  const absent = new Map<string, Mount>();
  const folders = [tops];
  for (const [realFolder, copy] of folders) {
    const present = new Map(entriesOf(copy).map((entry) => [entry.name, entry]));
    for (const entry of entriesOf(realFolder)) {
      const isFolder = entry.isDirectory();
      if (!isFolder && present.has(entry.name)) continue;
      const pair: Mount = [path.join(realFolder, entry.name), path.join(copy, entry.name)];
      if (entry.name === PACKAGES && !present.has(PACKAGES)) whole.push(...(onlyRepositories ? [] : [pair]));
      else if (!present.has(entry.name)) absent.set(`./${path.relative(tops[1], pair[1])}${isFolder ? "/" : ""}`, pair);
      else if (present.get(entry.name)?.isDirectory()) {
        const isWhole = statsOf(path.join(pair[0], ".git")) || (!onlyRepositories && ignoresItself(pair));
        (isWhole ? whole : folders).push(pair);
      }
    }
  }
  const input = [...absent.keys()].map((name) => `${name}\0`).join("");
  const ignored = onlyRepositories ? "" : workspaceGit(tops[1]).ask(["check-ignore", "-z", "--stdin"], input);
  return [
    ...whole,
    ...(ignored ?? "").split("\0").flatMap((name) => (absent.has(name) ? [absent.get(name) as Mount] : [])),
  ];
}

/** As a virtual environment or a cache does. */
function ignoresItself([from, to]: Mount): boolean {
  const rules = path.join(from, ".gitignore");
  return (
    !statsOf(path.join(to, ".gitignore")) &&
    statsOf(rules)?.isFile() === true &&
    /^\*\r?$/m.test(fs.readFileSync(rules, "utf8"))
  );
}

/** Node also looks for packages above a project. They are not the project's, so they are linked and not copied. */
export function linkPackagesAbove(realTop: string, into: string, mounts: readonly Mount[]): void {
  const link = ([from, to]: Mount) => {
    fs.mkdirSync(to, { recursive: true });
    for (const { name } of entriesOf(from)) {
      const pair: Mount = [path.join(from, name), path.join(to, name)];
      // The other folders with a dot are caches, which a build writes to.
      if (name.startsWith("@") || name === ".bin") link(pair);
      else if (!name.startsWith(".") && !statsOf(pair[1])) {
        const target = safeTarget(pair, realPlace(pair[0]), mounts, true);
        if (target !== undefined) fs.symlinkSync(target, pair[1]);
      }
    }
  };
  for (let folder = realTop; path.dirname(folder) !== folder; folder = path.dirname(folder)) {
    const packages = path.join(path.dirname(folder), PACKAGES);
    if (statsOf(packages) && !isWithin(packages, realTop)) link([packages, path.join(into, PACKAGES)]);
  }
}
