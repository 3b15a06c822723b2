import { StatusCode, type StoredSpan } from "../../exporters/span.js";
import { firstText } from "./attribute-values.js";

export interface SpanFailure {
  /** What to show. */
  text: string;
  /** The error's own words. A span may say that it failed and give none, as an HTTP server's does. */
  message?: string;
}

/** Nothing unless the span says that it failed. */
export function spanFailure({ status, attributes, events }: StoredSpan): SpanFailure | undefined {
  const type = firstText(attributes, "error.type");
  // Langfuse has a level of its own, and leaves the status unset.
  const isLangfuseError = attributes["langfuse.observation.level"] === "ERROR";
  if (status?.code !== StatusCode.error && !isLangfuseError && type === undefined) return undefined;
  const exception = events?.findLast(({ name }) => name === "exception")?.attributes ?? {};
  const thrown = firstText(exception, "exception.message");
  const stated = status?.message || firstText(attributes, "langfuse.observation.status_message");
  return { text: stated ?? thrown ?? type ?? "error", message: thrown ?? stated };
}
