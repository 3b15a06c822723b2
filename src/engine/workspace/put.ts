/** Writes into a workspace. The paths may come from a stranger, so nothing here follows a link. */
import fs from "node:fs";
import path from "node:path";
import { isProjectPath } from "../../session/changes.js";

/** Replaces whatever is at the path with a file. With no bytes, it only removes. */
export function putFile(root: string, name: string, bytes: Uint8Array | undefined, mode = 0o644): void {
  const file = clearPlace(root, name, bytes !== undefined);
  if (!file || !bytes) return;
  fs.writeFileSync(file, bytes, { flag: "wx" });
  fs.chmodSync(file, mode & 0o777);
}

/** Removes what is at the path, and gives the place. With `make`, whatever is in the way of its folders is replaced. */
export function clearPlace(root: string, name: string, make: boolean): string | undefined {
  if (!isProjectPath(name)) return undefined;
  const folder = realFolder(root, name.split("/").slice(0, -1), make);
  const file = folder && path.join(folder, path.posix.basename(name));
  if (file) fs.rmSync(file, { recursive: true, force: true });
  return file;
}

/** The folder that these names lead to, if each of them is a real folder or may be made one. */
export function realFolder(root: string, names: readonly string[], make: boolean): string | undefined {
  let folder = root;
  for (const name of names) {
    folder = path.join(folder, name);
    const stats = fs.lstatSync(folder, { throwIfNoEntry: false });
    if (stats?.isDirectory()) continue;
    if (!make) return undefined;
    if (stats) fs.unlinkSync(folder);
    fs.mkdirSync(folder);
  }
  return folder;
}
