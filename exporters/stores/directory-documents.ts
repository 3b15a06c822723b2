import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { messageOf, RewindError, systemCodeOf } from "../errors.js";
import { checkDocumentFolder, checkDocumentName, type Documents, isDocumentName } from "./documents.js";

export class DirectoryDocuments implements Documents {
  constructor(
    private readonly location: string,
    /** Makes the store's own folder. */
    private readonly prepare: () => void,
  ) {}

  async list(folder: string, writtenBeforeMs = Infinity): Promise<string[]> {
    const directory = path.join(this.location, checkDocumentFolder(folder));
    const files = this.reading(() => fs.readdirSync(directory)) ?? [];
    const writtenMs = (name: string) => this.reading(() => fs.statSync(path.join(this.location, name)).mtimeMs);
    return files
      .map((file) => `${folder}/${file}`)
      .filter((name) => isDocumentName(name) && (writtenMs(name) ?? Infinity) < writtenBeforeMs)
      .sort();
  }

  async read(name: string): Promise<string | undefined> {
    const file = path.join(this.location, checkDocumentName(name));
    return this.reading(() => fs.readFileSync(file, "utf8"));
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
      throw this.unavailable("write to", error);
    }
  }

  async remove(name: string): Promise<void> {
    const file = path.join(this.location, checkDocumentName(name));
    try {
      fs.rmSync(file, { force: true });
    } catch (error) {
      throw this.unavailable("delete from", error);
    }
  }

  private reading<T>(read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (systemCodeOf(error) === "ENOENT") return undefined;
      throw this.unavailable("read", error);
    }
  }

  private unavailable(action: string, cause: unknown): RewindError {
    return new RewindError("STORE_UNAVAILABLE", `Cannot ${action} the store ${this.location}: ${messageOf(cause)}`, {
      next: "Choose another folder with --store or REWIND_STORE.",
      cause,
    });
  }
}
