import type { Body } from "../../../exporters/body.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { MAX_FILE_BYTES, storedContent } from "../../session/file-content.js";
import type { Roots } from "../../session/roots.js";
import { bytesAt, type FileView } from "./disk.js";
import { isInstalled } from "./places.js";

/** A file's path and present content in the form that a session holds them, in which they can be compared with it. */
export class StoredFiles {
  private readonly paths = new Map<string, string>();

  constructor(
    private readonly roots: Roots,
    private readonly redactor: Redactor,
    private readonly view: FileView,
  ) {}

  path(file: string): string {
    const stored = this.paths.get(file) ?? this.redactor.text(this.roots.stored(file));
    this.paths.set(file, stored);
    return stored;
  }

  isProjectFile(file: string): boolean {
    return this.path(file).startsWith("./") && !isInstalled(this.path(file));
  }

  /** Reading a file in this way also makes the keys in it known to the redactor. */
  content(file: string): Body | undefined {
    const { type, size } = this.view.entry(file);
    const bytes = type === "file" && size <= MAX_FILE_BYTES ? bytesAt(this.view.place(file)) : undefined;
    return bytes && storedContent(file, bytes, this.redactor);
  }
}
