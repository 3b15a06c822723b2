/** Who may ask the server, and for what. */
import { randomBytes } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { RewindError } from "../../base/errors.js";
import { isSameSecret } from "../../base/same-secret.js";
import { hostInput, LOOPBACK, tokenIn } from "../../operations/listening.js";

/** Any port, so that a forwarded one works. */
const LOOPBACK_HOST = /^(127(\.\d+){3}|localhost|\[::1\])(:\d+)?$/;
const MIN_TOKEN_LENGTH = 16;
const NEW_TOKEN = "Make one with `openssl rand -hex 24`, put it in a variable, and name that with --token-env.";

export interface AccessOptions {
  host?: string;
  tokenEnv?: string;
  /** Default: true on any address but loopback. */
  readOnly?: boolean;
}

export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly next?: string,
  ) {
    super(message);
  }
}

export class Access {
  readonly host: string;
  readonly token: string;
  /** Whether other machines can reach the server. */
  readonly isShared: boolean;
  readonly isReadOnly: boolean;

  constructor(
    private readonly options: AccessOptions,
    env: NodeJS.ProcessEnv,
  ) {
    const { data: host } = hostInput.safeParse(options.host ?? "127.0.0.1");
    if (host === undefined) throw new RewindError("BAD_INPUT", "--host takes a host name or an address.");
    const token = tokenIn(env, options.tokenEnv);
    this.host = host;
    this.token = token ?? randomBytes(24).toString("base64url");
    this.isShared = !LOOPBACK.test(host);
    this.isReadOnly = options.readOnly ?? this.isShared;
    if (!this.isShared || (token?.length ?? 0) >= MIN_TOKEN_LENGTH) return;
    const needed = token ? `a token of ${MIN_TOKEN_LENGTH} characters or more` : "a token";
    throw new RewindError("BAD_INPUT", `Other machines can reach ${host}, so the page needs ${needed}.`, {
      next: NEW_TOKEN,
    });
  }

  /** Another site's page can send requests here, or have its own name resolve to this machine. */
  checkHostAndOrigin({ headers, method }: IncomingMessage): void {
    const { host = "", origin } = headers;
    if (!this.isShared && !LOOPBACK_HOST.test(host))
      throw new HttpError(403, "This server answers only to localhost and 127.0.0.1.");
    // Browsers leave the origin out of a page's own GET, and of no POST. A proxy in front may change the host.
    const isOwn =
      origin === undefined
        ? method === "GET" || this.isShared
        : URL.parse(origin)?.host === host || headers["sec-fetch-site"] === "same-origin";
    if (!isOwn) throw new HttpError(403, "This server answers only its own page.");
  }

  /** The token is not a cookie, since a cookie would also go to every other port of this machine. */
  requireToken({ headers }: IncomingMessage): void {
    const isSent = (form: string) => isSameSecret(headers.authorization ?? "", `Bearer ${form}`);
    // The page encodes it, since a header cannot hold every character.
    if (isSent(this.token) || isSent(encodeURIComponent(this.token))) return;
    const next = this.options.tokenEnv
      ? "Ask whoever runs the server for it."
      : "It is in the address that rewind-otel ui printed, and is new at each start.";
    throw new HttpError(401, "This page does not have the server's token.", next);
  }
}
