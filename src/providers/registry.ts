/** The list of vendors, the APIs that they bring, and the look-ups in both. */
import { peekModel } from "./peek-body.js";
import type { Vendor } from "./vendor.js";
import { otherVendorOfHost } from "./vendor-hosts.js";
import { anthropic } from "./vendors/anthropic.js";
import { openai } from "./vendors/openai.js";
import { openaiCompatible } from "./vendors/openai-compatible.js";
import { openrouter } from "./vendors/openrouter.js";
import type { WireApi } from "./wire-api.js";

/** To add a vendor, add it here. Where several serve one API, the first is that API's own. */
const REGISTERED = [openai, anthropic, openrouter, openaiCompatible] as const;

export type VendorName = (typeof REGISTERED)[number]["name"];
export const VENDORS: readonly Vendor<VendorName>[] = REGISTERED;
export const APIS: readonly WireApi[] = [...new Set(VENDORS.flatMap(({ apis }) => apis))];
/** All that a fork's `provider` takes. */
export const PROVIDER_CHOICES = VENDORS.flatMap(({ name, aliases = [] }) => [name, ...aliases]);
/** The vendors that the proxy stands in for, and the usual base URL variable of each. */
export const PROXIED_VENDORS = VENDORS.filter(({ proxy }) => proxy);
export const PROXY_VARIABLES = PROXIED_VENDORS.map(({ urlVariables }) => urlVariables[0]);

export function vendorNamed(given: string | undefined): Vendor<VendorName> | undefined {
  return VENDORS.find(({ name, aliases }) => name === given || aliases?.includes(given ?? ""));
}

/** Nothing for a user's own API. */
export function vendorOfApi(api: WireApi): Vendor<VendorName> | undefined {
  return VENDORS.find(({ apis }) => apis.includes(api));
}

/** The API in which to write a call that third-party spans describe. They name its vendor at most. */
export function usualApiOf(vendor: string | undefined): WireApi {
  return (vendorNamed(vendor) ?? openai).apis[0];
}

/** Who is asked when a recorded call is sent again with no agent. A session chooses only among the user's own vendors. */
export function vendorToAskAgain(
  api: WireApi,
  recordedName: string | undefined,
  env: NodeJS.ProcessEnv,
  baseUrl: string | undefined,
): Vendor<VendorName> | undefined {
  const recorded = vendorNamed(recordedName);
  // OpenRouter also has the other vendors' APIs, so a call that it answered can go back to it as it is.
  if (recorded === openrouter) return recorded;
  const vendor = recorded?.apis.includes(api) ? recorded : vendorOfApi(api);
  if (vendor !== openai && vendor !== openaiCompatible) return vendor;

  // OpenAI's SDK is used with many servers, so the variables that are set tell which one the user has.
  const hasCompatibleKey = Boolean(env.COMPATIBLE_API_KEY);
  if (recorded === openai) return hasCompatibleKey && !env.OPENAI_API_KEY ? openaiCompatible : openai;
  return !hasCompatibleKey && (baseUrl || env.OPENAI_BASE_URL) ? openai : openaiCompatible;
}

/**
 * The first of `apis` that a request belongs to. The body is looked at only when the URL fits. `path` holds the query, so
 * redact it as you would the URL. `vendor` is the GenAI conventions' `gen_ai.provider.name`.
 */
export function identifyCall(method: string, url: URL, body: string, apis: readonly WireApi[]) {
  const upperMethod = method.toUpperCase();
  for (const api of apis) {
    const match = api.match(upperMethod, url);
    if (!match) continue;
    const model = peekModel(body) ?? match.model;
    if (api.claims && !api.claims({ method: upperMethod, body, model })) continue;
    const host = VENDORS.find(({ hosts }) => hosts.some((pattern) => pattern.test(url.hostname)));
    return { api, path: match.path, model, vendor: host?.name ?? otherVendorOfHost(url.hostname) ?? api.defaultVendor };
  }
  return undefined;
}
