import { Attr } from "../../../exporters/attributes.js";
import { RunAttr } from "../../../exporters/otlp/run-attributes.js";
import type { StoredSpan } from "../../../exporters/span.js";
import { type Facts, readFacts } from "../facts.js";

/** Facts that a receiver or a processor put on the resource, such as the rules by which it redacted. */
export function resourceFacts(spans: readonly StoredSpan[]): Facts[] {
  const holders = new Map(spans.map((span) => [span.resource[Attr.facts], span]));
  return [...holders.values()].map((span) => readFacts({ ...span, attributes: span.resource }));
}

/** An export says how many spans its run has, which shows the loss of a track's last spans, or of a whole track. */
export function missingRunSpans(spans: readonly StoredSpan[]): number {
  const awaited = new Map<unknown, number>();
  for (const { resource } of spans) {
    const total = resource[RunAttr.spans];
    if (typeof total === "number") awaited.set(resource[RunAttr.id], (awaited.get(resource[RunAttr.id]) ?? total) - 1);
  }
  return [...awaited.values()].reduce((sum, count) => sum + Math.max(0, count), 0);
}
