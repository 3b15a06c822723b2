import { execSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { packageFolderOf } from "./notices.js";

const PACKAGE_IMPORT = /(?:from |import\()"((?:@[\w.-]+\/)?\w[\w.-]*)["/]/g;

/**
 * Copies to `dist/types` the declarations that the package's exports lead to, and returns their sources. An inlined package
 * is not among the `installed`, so where our types name its types, those are copied too. They stay in a `node_modules`
 * folder, where a user's compiler finds them by the package's name.
 */
export function copyPublicDeclarations({ exports }, installed) {
  const roots = Object.values(exports).flatMap(({ types }) => types?.replace("dist/types/", "dist/") ?? []);
  const listing = execSync(`tsc --ignoreConfig --listFilesOnly --module nodenext ${roots.join(" ")}`, {
    encoding: "utf8",
  });
  const reached = listing
    .trim()
    .split(/\r?\n/)
    .map((file) => path.relative(".", file).replaceAll(path.sep, "/"));

  const ours = reached.filter((file) => file.startsWith("dist/"));
  const named = ours.flatMap((file) =>
    [...fs.readFileSync(file, "utf8").matchAll(PACKAGE_IMPORT)].map(([, name]) => name),
  );
  const inlined = [...new Set(named)].filter((name) => !installed.includes(name)).map((name) => `node_modules/${name}`);
  const theirs = reached.filter((file) => inlined.includes(packageFolderOf(file)));

  const files = [...ours, ...theirs, ...new Set(theirs.map((file) => `${packageFolderOf(file)}/package.json`))];
  for (const file of files) fs.cpSync(file, path.join("dist/types", file.replace(/^dist\//, "")));
  return files;
}
