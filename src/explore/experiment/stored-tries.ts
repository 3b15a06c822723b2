import { mapConcurrently } from "../../base/concurrency.js";
import { groupBy } from "../../base/groups.js";
import type { Session } from "../../session/session.js";
import { type ChildPlace, openChild } from "../rollouts.js";

const TRY = /-try(\d+)$/;

/**
 * The sessions that an experiment has made. Each fork and each question to a judge has a fixed name, and a further try at
 * it adds `-try2`. So what was paid for is found from the store alone, however the experiment ended.
 */
export class StoredTries {
  private constructor(
    private readonly place: ChildPlace,
    private readonly ids: Map<string, string[]>,
  ) {}

  /** `experiment` is the id of one that is resumed. */
  static async of(place: ChildPlace, experiment?: string): Promise<StoredTries> {
    const all = experiment === undefined ? [] : await place.store.list();
    const inOrder = all.filter((id) => id.startsWith(`${experiment}-`)).sort((a, b) => numberOf(a) - numberOf(b));
    const byName = groupBy(inOrder, (id) => id.replace(TRY, ""));
    return new StoredTries(place, byName);
  }

  get names(): string[] {
    return [...this.ids.keys()];
  }

  /** Oldest first. */
  read(name: string): Promise<Session[]> {
    return this.open(this.ids.get(name) ?? []);
  }

  /** A try that left no session is left out. */
  async open(ids: string[]): Promise<Session[]> {
    const sessions = await mapConcurrently(ids, (id) => openChild(this.place, id));
    return sessions.filter((session) => session !== undefined);
  }

  /** The id for one more try. */
  claim(name: string): string {
    const earlier = this.ids.get(name) ?? [];
    const id = earlier.length === 0 ? name : `${name}-try${Math.max(...earlier.map(numberOf)) + 1}`;
    this.ids.set(name, [...earlier, id]);
    return id;
  }
}

function numberOf(id: string): number {
  return Number(TRY.exec(id)?.[1] ?? 1);
}
