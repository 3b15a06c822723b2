import path from "node:path";
import { isWithin, type RootFolders } from "../../session/roots.js";
import { realPlace } from "./links.js";

const DEFAULT_STORE = ".rewind";

/** The real paths in a project that are ours: the stores of these sessions, and the temporary folder. */
export function ownPaths(
  { project, temp }: RootFolders,
  sessions: (string | undefined)[],
  ...others: string[]
): string[] {
  const folders = sessions.flatMap((folder) => (folder ? [folder, path.dirname(folder)] : []));
  const all = [...folders, ...others, temp, path.join(project, DEFAULT_STORE)].map((one) =>
    realPlace(path.resolve(one)),
  );
  return all.filter((one) => one !== project && isWithin(project, one));
}

export function relativeName(root: string, file: string): string {
  return path.relative(root, file).replaceAll(path.sep, "/");
}
