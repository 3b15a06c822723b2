/** Tells the redactor of keys that the agent may come by unseen, as through a command. Call these outside runs. */
import fs from "node:fs";
import path from "node:path";
import type { Redactor } from "../../exporters/redaction/redactor.js";
import { isCredentialFile, MAX_CREDENTIAL_BYTES, mayHoldKeys, storedContent } from "./file-content.js";
import type { RootFolders } from "./roots.js";

const MAX_DEPTH = 3;
const MAX_FOLDERS = 500;

/** The credential files in the project folder itself. */
export function learnProjectKeys({ project }: RootFolders, redactor: Redactor): void {
  for (const { name } of entriesOf(project)) if (isCredentialFile(name)) learnFile(path.join(project, name), redactor);
}

/** The `.env` files of a project's packages, which a search such as `grep -r` prints without naming them. */
export function learnNestedKeys({ project }: RootFolders, redactor: Redactor): void {
  const folders = [{ folder: project, depth: 0 }];
  for (const { folder, depth } of folders) {
    for (const entry of entriesOf(folder)) {
      const file = path.join(folder, entry.name);
      if (entry.name.includes(".env") && isCredentialFile(file)) learnFile(file, redactor);
      const isSearched = entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name);
      if (isSearched && depth < MAX_DEPTH && folders.length < MAX_FOLDERS)
        folders.push({ folder: file, depth: depth + 1 });
    }
  }
}

/** The files that a command or a tool's arguments name. */
export function learnNamedKeys({ project, home }: RootFolders, redactor: Redactor, text: string): void {
  for (const name of new Set(text.match(/[\w.~$/@+-]+/g)?.filter(mayHoldKeys)))
    learnFile(path.resolve(project, name.replace(/^(~|\$HOME)(?=\/)/, home)), redactor);
}

/** A link counts by its own name, whatever its target is called. */
export function learnFile(file: string, redactor: Redactor): void {
  try {
    const stats = fs.statSync(file);
    if (stats.isFile() && stats.size <= MAX_CREDENTIAL_BYTES) storedContent(file, fs.readFileSync(file), redactor);
  } catch {
    // What we cannot read, the agent cannot either.
  }
}

function entriesOf(folder: string): fs.Dirent[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
