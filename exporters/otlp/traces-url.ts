import { RewindError } from "../../src/base/errors.js";

const TRACES_PATH = "/v1/traces";

/** Where to send spans. A URL with no path gets the standard one, and any other is used as it is. */
export function tracesUrl(given: string): URL {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new RewindError("BAD_INPUT", "The OTLP endpoint must be an http or https URL.", {
      next: "Give one such as http://localhost:4318.",
    });
  }
  if (url.pathname === "/") url.pathname = TRACES_PATH;
  return url;
}

/** For messages: a password or a query may hold a key. */
export function shownUrl({ origin, pathname }: URL): string {
  return origin + pathname;
}
