import { RewindError } from "../../src/base/errors.js";

/** Where to send spans. A URL with no path gets the standard one, and any other is used as it is. */
export function tracesUrl(given: string): URL {
  const url = URL.parse(given);
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    const next = "Give one such as http://localhost:4318.";
    throw new RewindError("BAD_INPUT", "The OTLP endpoint must be an http or https URL.", { next });
  }
  if (url.pathname === "/") url.pathname = "/v1/traces";
  return url;
}

/** For messages: a password or a query may hold a key. */
export function shownUrl({ origin, pathname }: URL): string {
  return origin + pathname;
}
