import fs from "node:fs";
import path from "node:path";
import { ROOT } from "./cli.js";

/** Lends a project some of our development dependencies. */
export function linkPackages(dir, names) {
  for (const name of names) {
    const link = path.join(dir, "node_modules", name);
    fs.mkdirSync(path.dirname(link), { recursive: true });
    if (!fs.existsSync(link)) fs.symlinkSync(path.join(ROOT, "node_modules", name), link);
  }
}
