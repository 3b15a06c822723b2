/** Reads the searches, blames and experiments that are saved in the store. */

import * as z from "zod";
import { messageOf } from "../../base/errors.js";
import { BLAMES } from "../../explore/blame/blame-file.js";
import { hasNoOutcome, notesOf, verdictOf } from "../../explore/blame/describe.js";
import { EXPERIMENTS } from "../../explore/experiment/experiment-file.js";
import type { ResultFiles } from "../../explore/result-files.js";
import { stateOf } from "../../explore/resuming.js";
import { SEARCHES, type SearchNode } from "../../explore/search/search-file.js";
import { defineOperation } from "../operation.js";

export const investigations = defineOperation({
  name: "investigations",
  summary: "List the saved searches, blames and experiments, newest first",
  effects: "reads",
  input: z.object({}),
  async run(_, { store }) {
    const unreadable: string[] = [];
    async function readAll<File extends { id: string; createdAt: string }>(results: ResultFiles<File>) {
      const files: File[] = [];
      for (const id of await results.list(store)) {
        const file = await results.read(store, id).catch((error) => void unreadable.push(messageOf(error)));
        if (file) files.push(file);
      }
      return files.sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt));
    }

    const searches = (await readAll(SEARCHES)).map(({ id, createdAt, parent, strategy, best, costUsd, nodes }) => {
      return { id, createdAt, parent, strategy, best, costUsd, rollouts: nodes.length };
    });
    const blames = (await readAll(BLAMES)).map((file) => {
      const { id, createdAt, session, costUsd, rollouts } = file;
      return { id, createdAt, session, finding: verdictOf(file), costUsd, rollouts: rollouts.length };
    });
    const experiments = (await readAll(EXPERIMENTS)).map((file) => {
      const { id, createdAt, title, counts, costUsd, rollouts } = file;
      return { id, createdAt, title, counts, costUsd, rollouts, state: stateOf(file) };
    });
    return { searches, blames, experiments, unreadable };
  },
});

export const experimentView = defineOperation({
  name: "experimentView",
  summary: "Give a saved experiment, and whether it is running",
  effects: "reads",
  input: z.object({ id: z.string() }),
  async run({ id }, { store }) {
    const file = await EXPERIMENTS.read(store, id);
    return { ...file, state: stateOf(file) } as const;
  },
});

export const savedSearch = defineOperation({
  name: "savedSearch",
  summary: "Give a saved search, with each node followed by those that were forked from it",
  effects: "reads",
  input: z.object({ id: z.string() }),
  async run({ id }, { store }) {
    const search = await SEARCHES.read(store, id);
    const below = (parent: number | null): SearchNode[] =>
      search.nodes
        .filter((node) => node.parent === parent && node.id > (parent ?? -1))
        .flatMap((node) => [node, ...below(node.id)]);
    return { ...search, nodes: below(null), state: stateOf(search) } as const;
  },
});

export const savedBlame = defineOperation({
  name: "savedBlame",
  summary: "Give a saved blame, with its result in words",
  effects: "reads",
  input: z.object({ id: z.string() }),
  async run({ id }, { store }) {
    const blame = await BLAMES.read(store, id);
    const described = { finding: verdictOf(blame), notes: notesOf(blame), hasFailed: hasNoOutcome(blame.rollouts) };
    return { ...blame, ...described, state: stateOf(blame) } as const;
  },
});
