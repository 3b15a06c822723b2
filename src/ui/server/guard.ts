/** Keeps other sites and other users of this machine away from the server. */
import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";

/** Any port, so that a forwarded one works. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;

export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly next?: string,
  ) {
    super(message);
  }
}

/** Another site's page can send requests here, or have its own name resolve to this machine. */
export function checkHostAndOrigin({ headers: { host = "", origin }, method }: IncomingMessage): void {
  if (!LOOPBACK_HOST.test(host)) throw new HttpError(403, "This server answers only to localhost and 127.0.0.1.");
  // Browsers leave the origin out of a page's own GET, and of no POST.
  const isOwn = origin === undefined ? method === "GET" : origin === `http://${host}`;
  if (!isOwn) throw new HttpError(403, "This server answers only its own page.");
}

/** The token is not a cookie, since a cookie would also go to every other port of this machine. */
export function requireToken({ headers }: IncomingMessage, token: string): void {
  const digest = (text: string) => createHash("sha256").update(text).digest();
  if (timingSafeEqual(digest(headers.authorization ?? ""), digest(`Bearer ${token}`))) return;
  const next = "Open the whole address that rewind-otel ui printed. It is new at each start.";
  throw new HttpError(401, "This page does not have the server's token.", next);
}
