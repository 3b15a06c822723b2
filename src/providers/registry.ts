/** The list of vendors, the APIs that they bring, and the look-ups in both. */

import { asObject, parseJson } from "../base/json.js";
import { peekModel } from "./peek-body.js";
import { settingOf } from "./settings.js";
import { missingKeyOf, spanNameOf, type Vendor } from "./vendor.js";
import { otherVendorOfHost } from "./vendor-hosts.js";
import { anthropic } from "./vendors/anthropic.js";
import { azure } from "./vendors/azure.js";
import { bedrock } from "./vendors/bedrock.js";
import { gemini } from "./vendors/gemini.js";
import { ollama } from "./vendors/ollama.js";
import { openai } from "./vendors/openai.js";
import { openaiCompatible } from "./vendors/openai-compatible.js";
import { openrouter } from "./vendors/openrouter.js";
import { vertex } from "./vendors/vertex.js";
import type { ApiMatch, ApiRequest, WireApi } from "./wire-api.js";

/** To add a vendor, add it here. Where several serve one API, the first is that API's own. */
const REGISTERED = [openai, anthropic, openrouter, openaiCompatible, azure, gemini, vertex, bedrock, ollama] as const;

export type VendorName = (typeof REGISTERED)[number]["name"];
export const VENDORS: readonly Vendor<VendorName>[] = REGISTERED;
export const APIS: readonly WireApi[] = [...new Set(VENDORS.flatMap(({ apis }) => apis))];
/** All that a fork's `provider` takes. */
export const PROVIDER_CHOICES = VENDORS.flatMap(({ name, aliases = [] }) => [name, ...aliases]);
/** The vendors that the proxy stands in for. */
export const PROXIED_VENDORS = VENDORS.filter(({ proxy }) => proxy);

export function vendorNamed(given: string | undefined): Vendor<VendorName> | undefined {
  return VENDORS.find(({ name, spanName = name, aliases = [] }) => [name, spanName, ...aliases].includes(given ?? ""));
}

/** The key variables that an agent which made these calls may need, of the vendors for which `env` has no key. */
export function usualKeys(calls: readonly { vendor?: string }[], env: NodeJS.ProcessEnv): string[] {
  const named = [...new Set(calls.map(({ vendor }) => vendor))].flatMap((name) => vendorNamed(name) ?? []);
  const lacking = named.filter((vendor) => missingKeyOf(vendor, env));
  return [...new Set([openai, anthropic, ...lacking])].flatMap(({ keyVariables }) => keyVariables.slice(0, 1));
}

/** Nothing for a user's own API. */
export function vendorOfApi(api: WireApi): Vendor<VendorName> | undefined {
  return VENDORS.find(({ apis }) => apis.includes(api));
}

/** The APIs in which a call that third-party spans describe may have been made. They name its vendor at most. */
export function usualApisOf(vendor: string | undefined): Vendor["apis"] {
  return (vendorNamed(vendor) ?? openai).apis;
}

/** The API in which `vendor` is asked a request of `from`: that same one, if it can be. */
export function apiToAsk(vendor: Vendor, from: WireApi, request: ApiRequest): WireApi {
  const model = modelOf(from, request) ?? "";
  const asked = () => ({
    hasTools: from.parseRequest(request).tools.length > 0,
    effort: settingOf(from.layout, "reasoning_effort", asObject(parseJson(request.body))),
  });
  const suits = (api: WireApi) => api.suits?.(model, asked) ?? true;
  if (vendor.apis.includes(from) && suits(from)) return from;
  const others = vendor.apis.filter((api) => takesMessages(api) && api !== from);
  return others.find(suits) ?? vendor.apis[0];
}

/** Whether a conversation can be written out in the API. */
export function takesMessages({ renderRequest, operation }: WireApi): boolean {
  return renderRequest !== undefined && operation !== "text_completion";
}

export function modelOf(api: WireApi, { method, url, body }: ApiRequest): string | undefined {
  const parsed = URL.parse(url, "http://relative");
  return modelIn((parsed && api.match(method, parsed)) || undefined, body);
}

function modelIn(match: ApiMatch | undefined, body: string): string | undefined {
  return match?.model ?? peekModel(body) ?? match?.deployment;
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
  // OpenAI's SDK is used with many servers, so the variables that are set tell which one the user has.
  const hasCompatibleKey = Boolean(env.COMPATIBLE_API_KEY);
  const hasStandIn = hasCompatibleKey || (env.OPENAI_API_KEY && (baseUrl || env.OPENAI_BASE_URL));
  const mayBeOther =
    vendor === azure ? missingKeyOf(azure, env) && hasStandIn : vendor === openai || vendor === openaiCompatible;
  if (!mayBeOther) return vendor;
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
    const model = modelIn(match, body);
    if (api.claims && !api.claims({ method: upperMethod, body, model })) continue;
    const host = VENDORS.find(({ hosts }) => hosts.some((pattern) => pattern.test(url.hostname)));
    const vendor = host ? spanNameOf(host) : (otherVendorOfHost(url.hostname) ?? match.vendor ?? api.defaultVendor);
    return { api, path: match.path, model, vendor };
  }
  return undefined;
}
