/** Which vendor a request to the proxy is for, where it goes from there, and the variables that point an agent at it. */
import { RewindError } from "../../base/errors.js";
import { PROXIED_VENDORS } from "../../providers/registry.js";
import { givenUrl, type Vendor, versionedUrl } from "../../providers/vendor.js";
import type { HeaderList } from "../../session/step.js";

/** Each vendor's base URL, version included, by its name. */
export type Upstreams = Record<string, URL>;

export interface Route {
  vendor: Vendor;
  /** What follows the base URL, as in `/chat/completions`. */
  path: string;
  search: string;
}

/** The base URLs that the user set, else the vendors' own. Neither a session nor a request has a say. */
export function upstreamsOf(env: NodeJS.ProcessEnv): Upstreams {
  return Object.fromEntries(PROXIED_VENDORS.map((vendor) => [vendor.name, upstreamOf(vendor, env)]));
}

function upstreamOf(vendor: Vendor, env: NodeJS.ProcessEnv): URL {
  const name = vendor.urlVariables.find((candidate) => env[candidate]?.trim());
  const text = (name ? givenUrl(vendor, env[name]?.trim()) : vendor.defaultUrl?.(env)) ?? "";
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    const message = `${name ?? vendor.urlVariables[0]} must be an http or https URL with no user name or password.`;
    throw new RewindError("BAD_INPUT", message, { next: "Correct it, or unset it to use the provider's own host." });
  }
  url.pathname = versionedUrl(url.pathname, vendor);
  return url;
}

/** Each vendor has a path of its own at the proxy, so that a key never goes to another's host. */
function proxyBase(origin: string, { name, versionPath, proxy }: Vendor): string {
  return `${origin}/${name}${versionPath || proxy?.wholePath ? "" : "/v1"}`;
}

/** What points a client at the proxy. */
export function proxyVariables(origin: string): Record<string, string> {
  return Object.fromEntries(PROXIED_VENDORS.map((vendor) => [vendor.urlVariables[0], proxyBase(origin, vendor)]));
}

/** The environment of an agent that is to call the proxy. */
export function proxiedEnv(env: NodeJS.ProcessEnv, origin: string): NodeJS.ProcessEnv {
  const variables = PROXIED_VENDORS.flatMap((vendor) =>
    vendor.urlVariables.map((name) => [name, proxyBase(origin, vendor)]),
  );
  // Python and curl send even loopback requests to a company's HTTP proxy, unless told not to.
  const bypassed = env.no_proxy || env.NO_PROXY;
  const bypass = bypassed === "*" ? bypassed : [bypassed, new URL(origin).hostname].filter(Boolean).join(",");
  const hasHttpProxy = Object.keys(env).some((name) => /^(http|all)_proxy$/i.test(name));
  return { ...env, ...Object.fromEntries(variables), ...(hasHttpProxy && { NO_PROXY: bypass, no_proxy: bypass }) };
}

/** The version may be there once, twice or not at all: some SDKs add it, and others expect it in the base URL. */
export function routeOf(target: string, headers: HeaderList): Route {
  const { pathname, search } = new URL(`http://proxy/${target.replace(/^\/+/, "")}`);
  const named = PROXIED_VENDORS.find(({ name }) => name === pathname.split("/")[1]);
  const whole = named ? pathname.slice(named.name.length + 1) : pathname;
  const path = whole.replace(new RegExp(`^(${named?.versionPath ?? "/v1"}(?=/|$))*`), "");
  const vendor = named ?? vendorOfRequest(path, headers);
  return { vendor, path: vendor.proxy?.wholePath ? whole : path, search };
}

/** For a request whose URL does not name its vendor. */
export function vendorOfRequest(path: string, headers: HeaderList): Vendor {
  return PROXIED_VENDORS.find(({ proxy }) => proxy?.claims?.(path, headers)) ?? (PROXIED_VENDORS[0] as Vendor);
}

export function upstreamUrl(upstreams: Upstreams, { vendor, path, search }: Route): string {
  const url = new URL(upstreams[vendor.name] as URL);
  url.pathname = url.pathname.replace(/\/+$/, "") + path;
  url.search = search.startsWith(url.search) ? search : [url.search, search.slice(1)].filter(Boolean).join("&");
  return url.href;
}
