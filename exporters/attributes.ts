import type { Attributes } from "./span.js";

/** The `rewind.*` span attributes: what replay needs. All are strings or numbers, since SDKs drop anything else. */
export const Attr = {
  /** A step kind, or one of the markers. */
  kind: "rewind.kind",
  session: "rewind.session.id",
  /** The process or run that made the span. Sequence numbers count within one track. */
  track: "rewind.track",
  /** 1 for a call made outside any run. Its track is then only one trace's calls, and has no markers or journal. */
  outsideRun: "rewind.loose",
  /** Numbers the track's spans in the order they ended, so a gap shows a lost span. */
  index: "rewind.index",
  /** Numbers the track's steps in the order they began. */
  seq: "rewind.seq",
  /** The `payloadLength` of the span as it was made, so a difference shows truncation. */
  length: "rewind.length",
  name: "rewind.name",
  site: "rewind.site",
  /** The `seq` of the tool inside which the call was made. */
  within: "rewind.within",
  /** A step's traits, separated by commas. */
  traits: "rewind.traits",
  provenance: "rewind.provenance",
  outcome: "rewind.outcome",
  /** Why the step cannot be served, when that was known while recording. */
  problem: "rewind.problem",
  api: "rewind.api",
  method: "rewind.request.method",
  url: "rewind.request.url",
  requestHeaders: "rewind.request.headers",
  requestBody: "rewind.request.body",
  /** For an edited request: the body as the agent made it. `requestBody` is what was sent. */
  originalBody: "rewind.request.original",
  /** For an edit that changed the URL: the URL as the agent made it. */
  originalUrl: "rewind.request.original_url",
  /** JSON: the edits that begin at this step. */
  edits: "rewind.edits",
  /** JSON: what else a fork changed in the request, so that its target would take it. */
  adjustments: "rewind.adjustments",
  /** 1 on the step at which a fork left its parent. */
  forkPoint: "rewind.fork_point",
  /** JSON: what third-party spans kept, for a step whose bodies were synthesized from them. */
  rebuilt: "rewind.rebuilt",
  requestEncoding: "rewind.request.encoding",
  status: "rewind.response.status",
  statusText: "rewind.response.status_text",
  /** Where redirects ended. */
  responseUrl: "rewind.response.url",
  responseHeaders: "rewind.response.headers",
  responseBody: "rewind.response.body",
  responseEncoding: "rewind.response.encoding",
  /** Byte lengths, separated by commas. */
  chunks: "rewind.response.chunks",
  /** How a function gave its result, when not through a promise. */
  returns: "rewind.returns",
  error: "rewind.error",
  /** JSON: the draws and order events since the track's previous span. */
  journal: "rewind.journal",
  /** JSON lists of notes since the track's previous span: the states in which the agent found files and variables. */
  files: "rewind.files",
  variables: "rewind.variables",
  /** Likewise: the project's files that changed, and the lines that the agent printed. */
  changes: "rewind.changes",
  output: "rewind.output",
  /** On a span that stands for others of its trace which were not stored: their ids, separated by commas. */
  lost: "rewind.lost",
  /** JSON: facts about the track or the run. */
  facts: "rewind.facts",
} as const;

/** One for each `rewind.*` attribute, plus the length of those that are strings. */
export function payloadLength(attributes: Attributes, lengthOf = (key: string) => textLength(attributes[key])): number {
  const keys = Object.keys(attributes).filter((key) => key.startsWith("rewind.") && key !== Attr.length);
  return keys.reduce((sum, key) => sum + 1 + lengthOf(key), 0);
}

export function textLength(value: unknown): number {
  return typeof value === "string" ? value.length : 0;
}

/** Resource attributes of an exported session. */
export const RunAttr = {
  /** The same for all spans of one recording, and for no other, whatever the sessions are called. */
  id: "rewind.run.id",
  /** How many spans were exported, so that a shorter count is a loss. */
  spans: "rewind.run.spans",
} as const;
