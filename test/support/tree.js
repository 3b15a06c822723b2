import fs from "node:fs";
import path from "node:path";

/** Everything under a folder, with modes and times, so that any touch shows. */
export function snapshot(folder, skipped = ["node_modules"]) {
  const entries = {};
  const visit = (file) => {
    const stats = fs.lstatSync(file, { bigint: true });
    const content = stats.isFile() ? fs.readFileSync(file, "latin1") : stats.isSymbolicLink() && fs.readlinkSync(file);
    entries[path.relative(folder, file)] = `${stats.mode} ${stats.ctimeNs} ${content}`;
    if (!stats.isDirectory()) return;
    for (const name of fs.readdirSync(file)) if (!skipped.includes(name)) visit(path.join(file, name));
  };
  visit(folder);
  return entries;
}
