import { RewindError } from "../../base/errors.js";
import { headerValue } from "../../session/exact-step.js";
import type { HeaderList } from "../../session/step.js";

export type Api = "openai" | "anthropic";

/** Each API's base URL, version included. */
export type Upstreams = Record<Api, URL>;

export interface Route {
  api: Api;
  /** What follows the base URL, as in `/chat/completions`. */
  path: string;
  search: string;
}

/** The base URLs that the user set, else the providers' own. Neither a session nor a request has a say. */
export function upstreamsOf(env: NodeJS.ProcessEnv): Upstreams {
  const openai = baseUrl(env, ["OPENAI_BASE_URL", "OPENAI_API_BASE"]) ?? new URL("https://api.openai.com/v1");
  const anthropic = baseUrl(env, ["ANTHROPIC_BASE_URL"]) ?? new URL("https://api.anthropic.com");
  anthropic.pathname = `${anthropic.pathname.replace(/(\/v1)?\/*$/, "")}/v1`;
  return { openai, anthropic };
}

function baseUrl(env: NodeJS.ProcessEnv, names: string[]): URL | undefined {
  const name = names.find((candidate) => env[candidate]?.trim());
  if (!name) return undefined;
  const text = env[name] ?? "";
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new RewindError("BAD_INPUT", `${name} must be an http or https URL with no user name or password.`, {
    next: "Correct it, or unset it to use the provider's own host.",
  });
}

/** What points a client at the proxy. Each API has a path of its own, so that a key never goes to the other's host. */
export function proxyVariables(origin: string) {
  return { OPENAI_BASE_URL: `${origin}/openai/v1`, ANTHROPIC_BASE_URL: `${origin}/anthropic` };
}

/** The environment of an agent that is to call the proxy. */
export function proxiedEnv(env: NodeJS.ProcessEnv, origin: string): NodeJS.ProcessEnv {
  const variables = proxyVariables(origin);
  // Python and curl send even loopback requests to a company's HTTP proxy, unless told not to.
  const bypassed = env.no_proxy || env.NO_PROXY;
  const bypass = bypassed === "*" ? bypassed : [bypassed, new URL(origin).hostname].filter(Boolean).join(",");
  const hasHttpProxy = Object.keys(env).some((name) => /^(http|all)_proxy$/i.test(name));
  return {
    ...env,
    ...variables,
    OPENAI_API_BASE: variables.OPENAI_BASE_URL,
    ...(hasHttpProxy && { NO_PROXY: bypass, no_proxy: bypass }),
  };
}

/** `/v1` may be there or not: Anthropic's own SDKs add it, and other clients expect it in the base URL. */
export function routeOf(target: string, headers: HeaderList): Route {
  const { pathname, search } = new URL(`http://proxy/${target.replace(/^\/+/, "")}`);
  const [, named, path = ""] = /^(?:\/(openai|anthropic)(?=\/|$))?(?:\/v1(?=\/|$))*(.*)$/.exec(pathname) ?? [];
  return { api: (named as Api | undefined) ?? apiOf(path, headers), path, search };
}

/** For a request that does not name its API. */
export function apiOf(path: string, headers: HeaderList): Api {
  return path.startsWith("/messages") || headerValue(headers, "anthropic-version") ? "anthropic" : "openai";
}

export function upstreamUrl(upstreams: Upstreams, { api, path, search }: Route): string {
  const url = new URL(upstreams[api]);
  url.pathname = url.pathname.replace(/\/+$/, "") + path;
  url.search = search.startsWith(url.search) ? search : [url.search, search.slice(1)].filter(Boolean).join("&");
  return url.href;
}
