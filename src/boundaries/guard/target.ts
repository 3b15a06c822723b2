import { hash } from "node:crypto";
import { isIPv6 } from "node:net";
import path from "node:path";
import { RewindError } from "../../base/errors.js";
import { isLoopback } from "../../engine/port.js";

/** Where some traffic is going. `host` is a name, an address, or for `unix` the socket's path. */
export interface Target {
  transport: "tcp" | "udp" | "unix" | "dns";
  host: string;
  port?: number;
}

export function targetOfUrl(url: URL): Target {
  const port = Number(url.port) || (url.protocol === "https:" ? 443 : 80);
  return { transport: "tcp", host: plainHost(url.hostname), port };
}

/** One spelling for each host: lower case, with no brackets, final dot or IPv4-in-IPv6 prefix. */
export function plainHost(host: string): string {
  return host.toLowerCase().replace(/^\[|\]$|\.$|^::ffff:(?=\d+\.)/g, "");
}

export function isLocalhost(host: string): boolean {
  return isLoopback(host) || host === "::" || host.endsWith(".localhost");
}

/** As a list of allowed hosts takes it. */
export function addressOf({ host, port }: Pick<Target, "host" | "port">): string {
  if (port === undefined) return host;
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}

/** Names a server of the run. The key becomes a file name, for which a socket's path may be too long. */
export function serverKey({ transport, host, port }: Target): string {
  if (transport === "unix") return `unix ${hash("sha256", host)}`;
  return `${transport} ${host} ${port}`;
}

type Rule = Pick<Target, "host" | "port">;

const HOST_AND_PORT = /^([\w.-]+|\[[\da-f:.]+\])(?::(\d+))?$/i;
const MAX_PORT = 65535;

/** The hosts that a replay may connect to. Throws BAD_INPUT for one that could never match. */
export class AllowedHosts {
  private readonly rules: Rule[];

  constructor(hosts: readonly string[] = []) {
    this.rules = hosts.map(parseRule);
  }

  /** A look-up has no port, so any rule for its host allows it. */
  has({ host, port }: Target): boolean {
    const forHost = this.rules.filter((rule) => rule.host === host || (isLocalhost(rule.host) && isLocalhost(host)));
    return forHost.some((rule) => rule.port === undefined || port === undefined || rule.port === port);
  }
}

function parseRule(text: string): Rule {
  if (/^(\.{0,2}[\\/]|[a-z]:\\)/i.test(text)) return { host: path.resolve(text) };
  if (isIPv6(text)) return { host: plainHost(text) };
  const [, host, digits] = HOST_AND_PORT.exec(text) ?? [];
  const port = digits === undefined ? undefined : Number(digits);
  if (host && port !== 0 && (port ?? 0) <= MAX_PORT) return { host: plainHost(host), port };
  throw new RewindError("BAD_INPUT", `Replay cannot use ${JSON.stringify(text)} as a host to allow or ignore.`, {
    next: "Give a host, host:port or a socket's path, such as db.example.com:5432.",
  });
}
