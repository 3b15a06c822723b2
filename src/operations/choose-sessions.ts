/** The sessions that an experiment is over. */

import { assertInput } from "../base/assertions.js";
import { definedFields } from "../base/json.js";
import { readCatalog } from "../catalog/catalog.js";
import type { ListFilter } from "../catalog/list-filter.js";
import { listSessions } from "../catalog/listing.js";
import { selectorOf } from "../catalog/locate.js";
import type { ExperimentFile } from "../explore/experiment/experiment-file.js";
import { cannotResume } from "../explore/resuming.js";
import { readSession } from "../session/session.js";
import { warnOfUnreadable } from "./list.js";
import { openSelected } from "./open-session.js";
import type { OperationContext } from "./operation.js";

/** These say nothing of how a run went. A tag may or may not. */
const BY_TIME = ["since", "until", "limit"];

/**
 * Those that are named and pass the filter, or with no names all that pass it and are no forks. An experiment that is
 * resumed keeps its own, since the same filter may find others by now.
 */
export async function chooseSessions(
  selectors: readonly string[],
  filter: ListFilter,
  context: OperationContext,
  saved?: ExperimentFile,
) {
  const { store, apis } = context;
  const entries = new Map((await readCatalog(store)).entries.map((entry) => [entry.id, entry]));
  const open = async (selector: string) => {
    const session = await entries.get(selector)?.open();
    if (!session) return openSelected(selector, context);
    return apis ? readSession(session.files, apis) : session;
  };
  const subject = (id: string, selector = id) => ({ id, selector, open: () => open(selector) });

  const named = new Map<string, ReturnType<typeof subject>>();
  for (const given of selectors) {
    const session = entries.has(given) ? undefined : await open(given);
    const selector = session ? selectorOf(session, store) : given;
    named.set(selector, subject(session?.id ?? given, selector));
  }
  if (saved) {
    const chosen = saved.sessions.map(({ id, selector }) => subject(id, selector));
    const strange = [...named.keys()].find((name) => !chosen.some(({ selector }) => selector === name));
    if (strange !== undefined) throw cannotResume("experiment", saved.id, `"${strange}" is not one of its sessions`);
    return { chosen, chosenBy: saved.chosenBy };
  }

  const filters = Object.keys(definedFields({ ...filter })).filter((name) => name !== "sort" || filter.sort !== "time");
  let chosen = [...named.values()];
  if (named.size === 0 || filters.length > 0) {
    const outside = [...named.keys()].find((selector) => !entries.has(selector));
    assertInput(
      outside === undefined,
      `"${outside}" is not in the store, so no filter can be applied to it.`,
      "Leave the filters out.",
    );
    const { limit, ...unlimited } = filter;
    const { sessions, unreadable } = await listSessions(store, named.size > 0 ? unlimited : filter, {
      forks: named.size > 0,
    });
    warnOfUnreadable(unreadable, context);
    chosen = sessions.flatMap(({ id }) => (named.size === 0 || named.has(id) ? subject(id) : [])).slice(0, limit);
  }
  const none = `No session in ${store.location} ${filters.length > 0 ? "passes the filter" : "can be used"}.`;
  assertInput(chosen.length > 0, none, { operation: "list", input: {} });
  const others = filters.filter((name) => !BY_TIME.includes(name));
  const isByName = named.size > 0 || others.length > 0;
  const chosenBy = others.some((name) => name !== "where") ? "outcome" : isByName ? "name" : "time";
  return { chosen, chosenBy } as const;
}
