import { hash } from "node:crypto";
import type { Body } from "../../../exporters/body.js";
import { groupBy } from "../../base/groups.js";
import type { Payload } from "../../session/step.js";

type Entry<Item> = { item: Item; payload: Payload };

/** Finds the items that may have a request's very bytes, without comparing it with them all. */
export class ByBody<Item> {
  private readonly byLength = new Map<
    number,
    { entries: Entry<Item>[]; next: number; byHash?: Map<string, Entry<Item>[]> }
  >();

  /** An item may come with several payloads. Once it is not `unused` it is passed over. */
  constructor(
    entries: Entry<Item>[],
    private readonly unused: ReadonlySet<Item>,
  ) {
    for (const [length, same] of groupBy(entries, ({ payload }) => payload.requestLength()))
      this.byLength.set(length, { entries: same, next: 0 });
  }

  /** In their order. The first of that length is nearly always the one, so bodies are hashed only if more are asked for. */
  *get({ data }: Body): Generator<Item> {
    const same = this.byLength.get(data.length);
    if (!same) return;
    const { entries } = same;
    while (entries[same.next] && !this.unused.has((entries[same.next] as Entry<Item>).item)) same.next++;
    const first = entries[same.next];
    if (!first) return;
    yield first.item;
    if (same.next + 1 === entries.length) return;
    same.byHash ??= groupBy(entries.slice(same.next), ({ payload }) => hash("sha1", payload.requestBody().data));
    for (const { item } of same.byHash.get(hash("sha1", data)) ?? [])
      if (item !== first.item && this.unused.has(item)) yield item;
  }
}
