import type { Store } from "../../exporters/stores/store.js";
import { messageOf, RewindError } from "../base/errors.js";
import { BLAME_FOLDER, readBlame } from "../explore/blame/blame-file.js";
import { listSearches, readSearch, type SearchNode } from "../explore/search/search-file.js";

/** The stored searches and blames at a glance, newest first. */
export async function listInvestigations(store: Store) {
  const unreadable: string[] = [];
  async function readAll<File extends { createdAt: string }>(ids: string[], read: Reader<File>): Promise<File[]> {
    const files: File[] = [];
    for (const id of ids) {
      const file = await read(store, id).catch((error) => void unreadable.push(messageOf(error)));
      if (file) files.push({ ...file, id });
    }
    return files.sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt));
  }

  const blameIds = (await store.documents.list(BLAME_FOLDER)).map((name) => name.replace(/^.*\/|\.json$/g, ""));
  const searches = await readAll(await listSearches(store), readSearch);
  const blames = await readAll(blameIds, readBlame);
  return {
    searches: searches.map(({ id, createdAt, parent, strategy, best, costUsd, nodes }) => {
      return { id, createdAt, parent, strategy, best, costUsd, rollouts: nodes.length };
    }),
    blames: blames.map(({ id, createdAt, session, verdict, step, costUsd, rollouts }) => {
      return { id, createdAt, session, verdict, step, costUsd, rollouts: rollouts.length };
    }),
    unreadable,
  };
}

type Reader<File> = (store: Store, id: string) => Promise<File | undefined>;

/** With `nodes` in the order of their tree: each is followed by those that were forked from it. */
export async function searchView(store: Store, id: string) {
  const search = found(await readSearch(store, id), `search "${id}"`, store);
  const below = (parent: number | null): SearchNode[] =>
    search.nodes
      .filter((node) => node.parent === parent && node.id > (parent ?? -1))
      .flatMap((node) => [node, ...below(node.id)]);
  return { ...search, nodes: below(null) };
}

export async function blameView(store: Store, id: string) {
  return found(await readBlame(store, id), `blame "${id}"`, store);
}

function found<File>(file: File | undefined, what: string, { location }: Store): File {
  if (file) return file;
  throw new RewindError("BAD_INPUT", `There is no ${what} in ${location}.`);
}
