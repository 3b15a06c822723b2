import { checkDocumentFolder, checkDocumentName, type Documents, isDocumentName } from "../documents.js";
import type { Bucket } from "./bucket.js";

export class S3Documents implements Documents {
  constructor(private readonly bucket: Bucket) {}

  async list(folder: string, writtenBeforeMs = Infinity): Promise<string[]> {
    const objects = await this.bucket.list(`${checkDocumentFolder(folder)}/`);
    return objects
      .filter(({ key, writtenMs }) => isDocumentName(key) && writtenMs < writtenBeforeMs)
      .map(({ key }) => key)
      .sort();
  }

  async read(name: string): Promise<string | undefined> {
    return (await this.bucket.get(checkDocumentName(name)))?.toString();
  }

  async write(name: string, text: string): Promise<void> {
    await this.bucket.put(checkDocumentName(name), text);
  }

  async remove(name: string): Promise<void> {
    await this.bucket.remove(checkDocumentName(name));
  }
}
