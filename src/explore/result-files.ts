import pLimit from "p-limit";
import type { Store } from "../../exporters/stores/store.js";
import { assertInput } from "../base/assertions.js";
import { RewindError } from "../base/errors.js";
import { asObject, parseJson } from "../base/json.js";
import { candidateList } from "../base/near-names.js";

const RESULT_VERSION = 1;

/** The saved results of one kind of job, such as searches: one JSON document for each, in one folder of the store. */
export class ResultFiles<File extends { id: string }> {
  constructor(
    private readonly folder: string,
    private readonly noun: string,
    /** A zod schema of the fields without which a file cannot be shown or resumed. Our public types cannot name zod. */
    private readonly schema: { safeParse(value: unknown): { success: boolean } },
  ) {}

  /** The ids, oldest first. */
  async list({ documents }: Store): Promise<string[]> {
    return (await documents.list(this.folder)).map((name) => name.slice(this.folder.length + 1, -".json".length));
  }

  /** By its id, a unique prefix of it, or `latest`. */
  async open(store: Store, selector: string): Promise<File> {
    const ids = await this.list(store);
    const named = ids.includes(selector) ? [selector] : ids.filter((id) => id.startsWith(selector));
    const [id, ...others] = selector === "latest" ? ids.slice(-1) : named;
    if (others.length > 0)
      throw new RewindError("AMBIGUOUS", `"${selector}" begins several ${this.folder}:${candidateList(named)}`);
    const known = ids.length > 0 ? ` Its ${this.folder} are:${candidateList(ids.toReversed())}` : "";
    assertInput(id !== undefined, `There is no ${this.noun} "${selector}" in ${store.location}.${known}`);
    return this.read(store, id);
  }

  /** Throws for a file that is missing, damaged or too new. */
  async read({ documents, location }: Store, id: string): Promise<File> {
    const text = await documents.read(`${this.folder}/${id}.json`);
    assertInput(text !== undefined, `There is no ${this.noun} "${id}" in ${location}.`);
    const file = asObject(parseJson(text.replace(/^\uFEFF/, "")));
    if (Number(file.version) > RESULT_VERSION) {
      const message = `The ${this.noun} "${id}" was saved in a newer format (${file.version}).`;
      throw new RewindError("NEWER_FORMAT", message, { next: "Update rewind-otel." });
    }
    const isWhole = file.version === RESULT_VERSION && this.schema.safeParse(file).success;
    const next = `Start a new ${this.noun}. The rollouts of this one are still in the store.`;
    assertInput(isWhole, `${this.folder}/${id}.json in ${location} is not a whole ${this.noun} file.`, next);
    return { ...file, id } as File;
  }

  async remove({ documents }: Store, id: string): Promise<void> {
    await documents.remove(`${this.folder}/${id}.json`);
  }

  /** The function writes one state at a time, so that on a slow store an older state never overwrites a newer. */
  saver({ documents }: Store): (file: File) => Promise<File> {
    const oneAtATime = pLimit(1);
    return async (file) => {
      await oneAtATime(() => documents.write(`${this.folder}/${file.id}.json`, `${JSON.stringify(file, null, 2)}\n`));
      return file;
    };
  }
}

/** A result's list of diagnostics: one for each code that has a message. */
export function diagnosticsOf<Code extends string>(
  messages: Partial<Record<Code, string | false>>,
): { code: Code; message: string }[] {
  const all = Object.entries(messages) as [Code, string | false | undefined][];
  return all.flatMap(([code, message]) => (message ? { code, message } : []));
}
