import fs from "node:fs";
import type { Store } from "../../exporters/stores/store.js";
import { RewindError } from "../base/errors.js";
import { readCatalog } from "../catalog/catalog.js";
import { looksLikePath } from "../catalog/locate-path.js";

/** For a face whose caller may read only one store: refuses a selector that would open a file, a folder or a bucket. */
export async function assertInStore(selector: string, store: Store): Promise<void> {
  if (selector === "latest" || selector === "latest-fork") return;
  if (!looksLikePath(selector) && !fs.existsSync(selector)) return;
  // A whole id wins over a path of the same name.
  if ((await readCatalog(store, { names: [selector] })).entries.some(({ id }) => id === selector)) return;
  const message = `${JSON.stringify(selector)} is a path, and only the sessions in ${store.location} can be opened.`;
  throw new RewindError("BAD_INPUT", message, { next: { operation: "list", input: {} } });
}
