import path from "node:path";

/** An absolute path, and then each folder above it up to the root. */
export function withFoldersAbove(file: string): string[] {
  const parent = path.dirname(file);
  return parent === file ? [file] : [file, ...withFoldersAbove(parent)];
}
