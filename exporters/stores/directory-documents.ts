import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { readIfPresent, unavailable } from "./directory-errors.js";
import { checkDocumentFolder, checkDocumentName, type Documents, isDocumentName } from "./documents.js";

export class DirectoryDocuments implements Documents {
  constructor(
    private readonly location: string,
    /** Makes the store's own folder. */
    private readonly prepare: () => void,
  ) {}

  async list(folder: string, writtenBeforeMs = Infinity): Promise<string[]> {
    const directory = path.join(this.location, checkDocumentFolder(folder));
    const files = readIfPresent(this.location, () => fs.readdirSync(directory)) ?? [];
    const writtenMs = (name: string) =>
      readIfPresent(this.location, () => fs.statSync(path.join(this.location, name)).mtimeMs);
    return files
      .map((file) => `${folder}/${file}`)
      .filter((name) => isDocumentName(name) && (writtenMs(name) ?? Infinity) < writtenBeforeMs)
      .sort();
  }

  async read(name: string): Promise<string | undefined> {
    const file = path.join(this.location, checkDocumentName(name));
    return readIfPresent(this.location, () => fs.readFileSync(file, "utf8"));
  }

  async write(name: string, text: string): Promise<void> {
    const file = path.join(this.location, checkDocumentName(name));
    const staging = path.join(path.dirname(file), `.incoming-${randomBytes(6).toString("hex")}`);
    try {
      this.prepare();
      fs.mkdirSync(path.dirname(file), { recursive: true });
      try {
        fs.writeFileSync(staging, text);
        fs.renameSync(staging, file);
      } finally {
        fs.rmSync(staging, { force: true });
      }
    } catch (error) {
      throw unavailable(this.location, "write to", error);
    }
  }

  async remove(name: string): Promise<void> {
    const file = path.join(this.location, checkDocumentName(name));
    try {
      fs.rmSync(file, { force: true });
    } catch (error) {
      throw unavailable(this.location, "delete from", error);
    }
  }
}
