import { randomBytes } from "node:crypto";
import { Attr, payloadLength } from "../../../exporters/attributes.js";
import { RUN_SEGMENT } from "../../../exporters/format/lines.js";
import { readSegment, type Segment } from "../../../exporters/format/segment-reader.js";
import type { SegmentWriter } from "../../../exporters/format/segment-writer.js";
import { millisToNanos, SpanKind } from "../../../exporters/span.js";
import { createSegment, readSessionFolder } from "../../../exporters/stores/session-folder.js";
import type { Facts } from "../../session/facts.js";

const hex = (bytes: number) => randomBytes(bytes).toString("hex");

/**
 * The launcher's own segment: what was run, how it ended, and the seal. Its two spans are written without the SDK,
 * which would otherwise be loaded twice before the agent could start.
 */
export class RunSegment {
  private readonly writer: SegmentWriter;
  private readonly ids = { track: hex(6), traceId: hex(16), rootId: hex(8) };
  private readonly start = millisToNanos(Date.now());

  constructor(
    private readonly folder: string,
    private readonly session: string,
    facts: Facts,
  ) {
    this.writer = createSegment(folder, RUN_SEGMENT, { session, role: "run", plain: true });
    this.mark("start", facts);
  }

  members(): Segment[] {
    const { segments } = readSessionFolder(this.folder);
    return segments.filter(({ name }) => name !== RUN_SEGMENT).map(readSegment);
  }

  end(facts: Facts): void {
    this.mark("end", facts);
  }

  seal(members: Segment[]): void {
    this.writer.seal(members.map((member) => member.end));
  }

  private mark(kind: "start" | "end", facts: Facts): void {
    const { track, traceId, rootId } = this.ids;
    const attributes = {
      [Attr.kind]: kind,
      [Attr.session]: this.session,
      [Attr.track]: track,
      [Attr.index]: kind === "start" ? 0 : 1,
      [Attr.facts]: JSON.stringify(facts),
    };
    this.writer.write({
      traceId,
      ...(kind === "start"
        ? { spanId: hex(8), parentSpanId: rootId, name: "rewind.start" }
        : { spanId: rootId, name: "rewind.record" }),
      kind: SpanKind.internal,
      start: this.start,
      end: millisToNanos(Date.now()),
      attributes: { ...attributes, [Attr.length]: payloadLength(attributes) },
      resource: { "service.name": "rewind-otel" },
      scope: { name: "rewind-otel" },
    });
  }
}
