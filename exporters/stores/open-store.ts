import { RewindError } from "../errors.js";
import { DEFAULT_STORE, DirectoryStore } from "./directory-store.js";
import type { Store } from "./store.js";

/** Default: `$REWIND_STORE`, else `.rewind`. */
export function openStore(location?: string): Store {
  const chosen = location || process.env.REWIND_STORE || DEFAULT_STORE;
  if (/^[a-z][a-z0-9+.-]+:\/\//i.test(chosen)) {
    throw new RewindError("BAD_INPUT", `The store must be a folder, and ${chosen} is a URL.`);
  }
  return new DirectoryStore(chosen);
}
