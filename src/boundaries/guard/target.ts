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
