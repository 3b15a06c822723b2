import { bodyBytes, bodyOf } from "../../../exporters/body.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import type { ShownDifference } from "../drift.js";
import type { Likeness } from "./likeness.js";

const NEWLINE = 10;
const SHOWN = 400;

/**
 * Follows what the agent writes to one stream of a served child. It compares line by line, because the chunks may be cut
 * elsewhere than before, and a path or a secret is not as long as what was stored for it.
 */
export class ExpectedInput {
  /** How many of the recorded bytes the agent has written. */
  reached = 0;
  /** Set while what it wrote is not the recorded input. More of it may still put that right, as after half a secret. */
  differs = false;
  ended = false;
  private readonly expected: Buffer;
  /** Where each recorded write ended. */
  private readonly marks: number[] = [];
  /** The recorded lines before this offset are done with, and `pending` is what the agent wrote after them. */
  private done = 0;
  private pending: Buffer = Buffer.alloc(0);

  constructor(
    writes: Buffer[],
    /** Set when the child ended without reading to the end, so that more input changes nothing. */
    private readonly allowsMore: boolean,
    private readonly likeness: Likeness,
    private readonly redactor: Redactor,
  ) {
    this.expected = Buffer.concat(writes);
    for (const { length } of writes) this.marks.push((this.marks.at(-1) ?? 0) + length);
  }

  get isWrong(): boolean {
    return this.differs || (this.ended && this.reached < this.expected.length);
  }

  add(bytes: Buffer): void {
    if (this.allowsMore && this.reached === this.expected.length) return;
    this.pending = Buffer.concat([this.pending, bytes]);
    const isSame = this.expected.subarray(this.done, this.done + this.pending.length).equals(this.pending);
    const reached = isSame ? this.done + this.pending.length : this.follow(this.redacted());
    this.differs = reached === undefined;
    if (reached === undefined) return;
    this.reached = reached;
    const lastLine = this.pending.lastIndexOf(NEWLINE) + 1;
    if (lastLine === 0) return;
    this.pending = this.pending.subarray(lastLine);
    this.done = this.expected.subarray(0, reached).lastIndexOf(NEWLINE) + 1;
  }

  difference(): ShownDifference {
    const [expected = "", actual = ""] = [this.expected.subarray(this.done), this.redacted()].map(String);
    let same = 0;
    while (same < actual.length && expected[same] === actual[same]) same++;
    const around = (text: string) => text.slice(Math.max(0, same - SHOWN / 4), same + SHOWN).toWellFormed();
    return { path: "its input", expected: around(expected), actual: around(actual) };
  }

  private redacted(): Buffer {
    return bodyBytes(this.redactor.response(bodyOf(this.pending), []).body);
  }

  /** The offset in the recorded input at which `actual` ends, if it is alike. */
  private follow(actual: Buffer): number | undefined {
    const { expected } = this;
    const lineEnd = (bytes: Buffer, from: number) => bytes.indexOf(NEWLINE, from) + 1 || bytes.length;
    let at = this.done;
    for (let from = 0; from < actual.length; from = lineEnd(actual, from)) {
      const line = actual.subarray(from, lineEnd(actual, from));
      const end = lineEnd(expected, at);
      const rest = expected.subarray(at, end);
      if (this.allowsMore && end === expected.length && line.subarray(0, rest.length).equals(rest)) return end;
      const isAlike = (mark: number) => this.isAlike(expected.subarray(at, mark), line);
      const ends = line.at(-1) === NEWLINE ? [end] : this.marks.filter((mark) => mark > at && mark <= end);
      const next = rest.subarray(0, line.length).equals(line) ? at + line.length : ends.find(isAlike);
      if (next === undefined) return undefined;
      at = next;
    }
    return at;
  }

  private isAlike(recorded: Buffer, actual: Buffer): boolean {
    const [before, now] = [bodyOf(recorded), bodyOf(actual)];
    return before.encoding === "utf8" && now.encoding === "utf8" && this.likeness.isSame(before.data, now.data);
  }
}
