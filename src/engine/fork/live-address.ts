/** Where a fork's live model call goes, and with whose key: as the agent addressed it, or to a vendor with that vendor's. */

import { placeholder, placeholdersIn } from "../../../exporters/redaction/placeholder.js";
import { option } from "../../base/advice.js";
import { RewindError } from "../../base/errors.js";
import { peekModel } from "../../providers/peek-body.js";
import { VENDORS, vendorNamed, vendorOfApi } from "../../providers/registry.js";
import { addressAt, givenUrl, missingKeyOf, type Vendor, type VendorRequest } from "../../providers/vendor.js";
import type { WireApi } from "../../providers/wire-api.js";
import type { HeaderList } from "../../session/step.js";
import type { WireRequest } from "../http/wire.js";
import type { EditedCall } from "./edited-calls.js";
import type { Outgoing } from "./outgoing.js";
import type { ForkSettings } from "./settings.js";

const JSON_BODY: HeaderList = [["content-type", "application/json"]];
const CREDENTIAL = /^authorization$|api-key$/i;
/** These describe the connection and the bytes of the agent's own request. */
const OF_THE_ORIGINAL = /^(host|connection|expect|transfer-encoding|content-(length|encoding|md5))$/i;

export interface LiveOptions extends Pick<ForkSettings, "baseUrl" | "trustedHosts"> {
  env?: NodeJS.ProcessEnv;
  isSupplied?(text: string): boolean;
}

/** Gives a function for the request as it is sent. Throws at once when it cannot be, as with no key. */
export function addressed(
  { call, request: edited, made, vendor, isElsewhere }: EditedCall,
  { wire, from }: { wire: WireRequest; from: WireApi },
  { api, request }: Outgoing,
  options: LiveOptions,
): () => Promise<WireRequest> {
  const { env = process.env, baseUrl } = options;
  const authorized = (sender: Vendor, unauthorized: VendorRequest) => {
    refuseSuppliedHost(unauthorized.url, options);
    const keys = withoutPlaceholders(env);
    // An agent that signed its request has found credentials, maybe where no variable shows them.
    const missing = sender.isSigned?.(unauthorized.headers) ? undefined : missingKeyOf(sender, keys);
    if (missing) throw missingKeyError(missing);
    return () => sender.authorize(unauthorized, keys);
  };
  const { path = "", portablePath = path, deployment } = from.match(edited.method, new URL(edited.url)) ?? {};
  const headers = [...JSON_BODY, ...wire.headers.filter(([name]) => api.featureHeaders?.includes(name))];

  if (vendor) {
    const samePath = deployment && !isElsewhere ? path : portablePath;
    const url = addressAt(vendor, liveBase(vendor, env, baseUrl), api === from ? samePath : request.url, env);
    const lacksModel = deployment && isElsewhere && api === from && !peekModel(request.body);
    const named = lacksModel ? api.editRequest?.({ ...request, url }, { model: deployment }) : undefined;
    return authorized(vendor, { ...request, ...named, url, headers });
  }

  const recorded = vendorNamed(call.model?.vendor);
  const own = call.authorizeAs ?? (recorded?.apis.includes(from) ? recorded : vendorOfApi(from));
  const moved = call.authorizeAs ? undefined : baseUrl;
  const base = moved ?? (api === from ? undefined : baseOf(edited.url, path));
  const url = base ? addressAt(own, base, api === from ? path : request.url, env, edited.url) : edited.url;
  if (call.authorizeAs) return authorized(call.authorizeAs, { ...request, url, headers });

  refusePlaceholderKey(wire, env);
  refuseSuppliedHost(url, options);
  if (url === wire.url && request.body === made.body) return async () => wire;
  const changed = { ...request, url, headers: wire.headers.filter(([name]) => !OF_THE_ORIGINAL.test(name)) };
  const signer = VENDORS.find(({ apis, isSigned }) => apis.includes(api) && isSigned?.(wire.headers));
  return signer ? authorized(signer, changed) : async () => changed;
}

/** A URL up to where its API's own path begins. */
function baseOf(url: string, path: string): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname.slice(0, pathname.lastIndexOf(path.slice(0, path.indexOf("/", 1) + 1)));
}

/** The base URL that the user gave, else the vendor's own, and never a session's. */
export function liveBase(vendor: Vendor, env: NodeJS.ProcessEnv, baseUrl?: string): string {
  const [variable] = vendor.urlVariables;
  const base = baseUrl || givenUrl(vendor, env[variable]) || vendor.defaultUrl?.(env);
  if (base) return checkBaseUrl(base);
  throw new RewindError("BAD_INPUT", `The ${vendor.name} provider needs a base URL.`, {
    next: `Set ${variable}, or pass ${option("baseUrl")}.`,
  });
}

export function checkBaseUrl(base: string): string {
  if (/^https?:\/\//.test(base) && URL.canParse(base)) return base;
  throw new RewindError("BAD_INPUT", "A base URL must be an http or https URL.");
}

/** A placeholder stands in for a missing key, and is none. */
function withoutPlaceholders(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([, value = ""]) => placeholdersIn(value).length === 0));
}

/** The past needs no key, so an agent may have been given a placeholder. That must not be sent as if it were real. */
function refusePlaceholderKey({ url, headers }: WireRequest, env: NodeJS.ProcessEnv): void {
  const keys = headers.flatMap(([name, value]) => (CREDENTIAL.test(name) ? [value] : []));
  const [variable] = [...keys, ...new URL(url).searchParams.values()].flatMap(placeholdersIn);
  if (!variable) return;
  // Variables that held the same key when recording share one placeholder.
  const holders = Object.keys(env).filter((name) => env[name] === placeholder(variable));
  throw missingKeyError(holders.sort().join(" or ") || variable);
}

/** The hosts that the vendors and the user's own variables name. Ask before the agent starts, since it may set others. */
export function ownHosts(env: NodeJS.ProcessEnv): string[] {
  const urls = VENDORS.flatMap((vendor) => [
    vendor.defaultUrl?.(env),
    ...vendor.urlVariables.map((name) => givenUrl(vendor, env[name])),
  ]);
  return urls.flatMap((url) => URL.parse(url ?? "")?.host ?? []);
}

/** A session may come from a stranger, and a settings file in it may name any host. */
function refuseSuppliedHost(url: string, { baseUrl, trustedHosts = ownHosts({}), isSupplied }: LiveOptions): void {
  const { host, hostname } = new URL(url);
  if (baseUrl || trustedHosts.includes(host) || !(isSupplied?.(host) || isSupplied?.(hostname))) return;
  throw new RewindError("CONFIGURATION", `Only the session names the host ${host}, so no key is sent there.`, {
    next: `Pass ${option("baseUrl")} to say where live model calls go.`,
  });
}

function missingKeyError(variable: string): RewindError {
  return new RewindError("CONFIGURATION", `A live call needs a key, and ${variable} is not set.`, {
    next: `Set ${variable}. A dry run (${option("dryRun")}) shows the request with no call.`,
  });
}
