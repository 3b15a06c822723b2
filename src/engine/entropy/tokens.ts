import { randomBytes } from "node:crypto";
import { type DrawValue, drawKey } from "../../session/journal.js";
import type { TrackRecorder } from "../track-recorder.js";
import { SPELLINGS } from "./spellings.js";

/** Fewer characters than this could turn up by chance. `scan` relies on a hash that holds exactly this many. */
const ANCHOR = 8;
const MAX_WATCHED = 2000;
const FILTER_BITS = 18;
const UUID_BYTES = 16;
/** Every version of UUID that has random bytes ends with the last five of them, in hex. */
const UUID_TAIL = 10;
const UUID_BEFORE_TAIL = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{2}$/;

interface Token {
  label: string;
  bytes: Buffer;
  within: number | undefined;
  seenBits: number;
}

interface Candidate {
  token: Token;
  spelling: string;
  text: string;
}

/**
 * Random bytes that are long enough to be a key, and may as well be a name. They stay in memory until their text turns up
 * in something that the session stores anyway, after redaction. Then that text, and no more, goes in the journal.
 */
export class Tokens {
  private readonly recorded = new Map<DrawValue | undefined, string[]>();
  private watched: Token[] = [];
  private unindexed: Token[] = [];
  private readonly byAnchor = new Map<string, Candidate[]>();
  private readonly filter = new Uint8Array(2 ** FILTER_BITS);

  constructor(
    seen: DrawValue[],
    private readonly recorder: TrackRecorder | undefined,
  ) {
    for (const [label, ...entry] of seen.map((value) => String(value).split(" "))) this.recorded.set(label, entry);
    if (recorder) recorder.beforeWrite = (values) => this.lookIn(values);
  }

  /** Fresh bytes, changed so that they give the text that the recording saw of this token. */
  restore(label: DrawValue | undefined, fresh: Buffer): Buffer {
    const [name = "", text = ""] = this.recorded.get(label) ?? [];
    const spelling = SPELLINGS.get(name);
    const restored = spelling?.read(text + spelling.write(fresh).slice(text.length));
    return restored?.length === fresh.length ? restored : fresh;
  }

  /** Returns the label that stands for these bytes. It is random, since a fork's session also holds its parent's. */
  watch(bytes: Buffer, within: number | undefined): string {
    const token = { label: randomBytes(5).toString("hex"), bytes, within, seenBits: 0 };
    this.watched.push(token);
    this.unindexed.push(token);
    if (this.watched.length > 2 * MAX_WATCHED) this.reindex(this.watched.slice(-MAX_WATCHED));
    return token.label;
  }

  private lookIn(values: unknown[]): void {
    for (const token of this.unindexed.splice(0)) this.index(token);
    if (this.watched.length === 0) return;
    for (const value of values) if (typeof value === "string") this.scan(value);
    if (this.watched.every(({ bytes, seenBits }) => seenBits >= bytes.length * 8)) this.reindex([]);
  }

  private reindex(tokens: Token[]): void {
    this.watched = tokens;
    this.unindexed = [...tokens];
    this.byAnchor.clear();
    this.filter.fill(0);
  }

  private index(token: Token): void {
    const texts = [...SPELLINGS].map(([spelling, { write }]) => ({ spelling, text: write(token.bytes) }));
    if (token.bytes.length === UUID_BYTES)
      texts.push({ spelling: "uuid", text: token.bytes.toString("hex").slice(-UUID_TAIL) });
    for (const { spelling, text } of texts) {
      const anchor = text.slice(0, ANCHOR);
      // Spellings that begin alike, as the two kinds of base64 often do, are all tried.
      this.byAnchor.set(anchor, [...(this.byAnchor.get(anchor) ?? []), { token, spelling, text }]);
      let hash = 0;
      for (let at = 0; at < ANCHOR; at++) hash = rolled(hash, anchor.charCodeAt(at));
      this.filter[slotOf(hash)] = 1;
    }
  }

  /** One pass, however many tokens there are: a request may hold megabytes. */
  private scan(stored: string): void {
    const { filter } = this;
    let hash = 0;
    for (let end = 0; end < stored.length; end++) {
      hash = rolled(hash, stored.charCodeAt(end));
      if (filter[slotOf(hash)] === 0) continue;
      const start = end + 1 - ANCHOR;
      for (const candidate of this.byAnchor.get(stored.slice(start, end + 1)) ?? [])
        this.compare(candidate, stored, start);
    }
  }

  private compare({ token, spelling, text }: Candidate, stored: string, start: number): void {
    let length = ANCHOR;
    while (length < text.length && text[length] === stored[start + length]) length++;
    if (spelling !== "uuid") this.noteSeen(token, spelling, text.slice(0, length));
    else if (length === UUID_TAIL && UUID_BEFORE_TAIL.test(stored.slice(Math.max(0, start - 36), start)))
      this.noteSeen(token, "hex", token.bytes.toString("hex"));
  }

  private noteSeen(token: Token, spelling: string, text: string): void {
    const bits = text.length * (SPELLINGS.get(spelling)?.bitsPerCharacter ?? 0);
    if (bits <= token.seenBits) return;
    token.seenBits = bits;
    const key = drawKey({ api: "seen", packageName: "", lines: [], within: token.within });
    this.recorder?.noteDraw(key, `${token.label} ${spelling} ${text}`);
  }
}

/** Each character is shifted out again after eight more. */
function rolled(hash: number, character: number): number {
  return ((hash << 4) + character) | 0;
}

function slotOf(hash: number): number {
  return Math.imul(hash, 0x9e3779b1) >>> (32 - FILTER_BITS);
}
