import fs from "node:fs";
import path from "node:path";

/** Whether any of these packages can be reached from the project, the working directory or the entry script. */
export function anyInstalled(specifiers: string[], root: string): boolean {
  // Yarn's Plug'n'Play has no folders to look in.
  if (process.versions.pnp || process.env.NODE_OPTIONS?.includes(".pnp.")) return true;
  const script = process.argv[1];
  const starts = [root, process.cwd(), ...(script && fs.existsSync(script) ? [fs.realpathSync(script)] : [])];
  const folders = [...new Set(starts.flatMap(withAncestors))]
    .map((folder) => path.join(folder, "node_modules"))
    .filter((folder) => fs.existsSync(folder))
    // pnpm keeps the dependencies of dependencies here.
    .flatMap((folder) => [folder, path.join(folder, ".pnpm/node_modules")]);
  const names = [...new Set(specifiers.map(packageOf))];
  return folders.some((folder) => names.some((name) => fs.existsSync(path.join(folder, name))));
}

function withAncestors(folder: string): string[] {
  const parent = path.dirname(folder);
  return parent === folder ? [folder] : [folder, ...withAncestors(parent)];
}

function packageOf(specifier: string): string {
  return specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
}
