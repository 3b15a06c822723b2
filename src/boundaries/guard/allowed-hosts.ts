import { isIPv6 } from "node:net";
import path from "node:path";
import { RewindError } from "../../base/errors.js";
import { isLocalhost, plainHost, type Target } from "./target.js";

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
    return this.rules.some(
      (rule) => sameHost(rule.host, host) && (rule.port === undefined || port === undefined || rule.port === port),
    );
  }
}

function parseRule(text: string): Rule {
  if (/^(\.{0,2}[\\/]|[a-z]:\\)/i.test(text)) return { host: path.resolve(text) };
  if (isIPv6(text)) return { host: plainHost(text) };
  const [, host, digits] = HOST_AND_PORT.exec(text) ?? [];
  const port = digits === undefined ? undefined : Number(digits);
  if (host && port !== 0 && (port ?? 0) <= MAX_PORT) return { host: plainHost(host), port };
  throw new RewindError("BAD_INPUT", `Replay cannot use ${JSON.stringify(text)} as an allowed host.`, {
    next: "Give a host, host:port or a socket's path, such as db.example.com:5432.",
  });
}

function sameHost(a: string, b: string): boolean {
  return a === b || (isLocalhost(a) && isLocalhost(b));
}
