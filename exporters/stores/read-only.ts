import { RewindError } from "../../src/base/errors.js";
import type { Store } from "./store.js";

/** A store that is only read. Listing would otherwise write its index of recorded sessions, which is kept in memory here. */
export function readOnly(store: Store): Store {
  const { location, isRemote, inbox, documents } = store;
  const refuse = (): never => {
    throw new RewindError("STORE_UNAVAILABLE", `${location} was opened only for reading.`);
  };
  const indexes = new Map<string, string | undefined>();
  const keep = async (name: string, text?: string) =>
    void (name.startsWith("indexes/") ? indexes.set(name, text) : refuse());
  return {
    location,
    isRemote,
    list: () => store.list(),
    stamps: () => store.stamps(),
    read: (id) => store.read(id),
    header: (id) => store.header(id),
    locationOf: (id) => store.locationOf(id),
    checkFree: refuse,
    put: refuse,
    create: refuse,
    remove: refuse,
    sweep: refuse,
    documents: {
      list: (folder, writtenBeforeMs) => documents.list(folder, writtenBeforeMs),
      read: async (name) => (indexes.has(name) ? indexes.get(name) : documents.read(name)),
      write: keep,
      remove: keep,
    },
    inbox: {
      segments: () => inbox.segments(),
      isEmpty: () => inbox.isEmpty(),
      read: (name) => inbox.read(name),
      indexFolder: () => undefined,
      readIndex: (name) => inbox.readIndex(name),
      writeIndex: async () => refuse(),
      writer: refuse,
      add: refuse,
      remove: refuse,
    },
  };
}
