/** Sends a fork's live model calls: as the agent addressed them, or to a vendor with that vendor's key. */

import { placeholder, placeholdersIn } from "../../../exporters/redaction/placeholder.js";
import { option } from "../../base/advice.js";
import { RewindError } from "../../base/errors.js";
import { type Conversion, convertRequest, refuseUnportable } from "../../providers/conversion.js";
import { refuseServerHistory } from "../../providers/portable-history.js";
import { VENDORS, vendorOfApi } from "../../providers/registry.js";
import { type Vendor, type VendorRequest, versionedUrl } from "../../providers/vendor.js";
import { type ApiRequest, bytesOf, type WireApi, type WireBody } from "../../providers/wire-api.js";
import type { HeaderList } from "../../session/step.js";
import type { SendLive, WireResponse } from "../http/wire.js";
import type { ServerHistory } from "../server-history.js";
import type { EditedCall } from "./edited-calls.js";
import type { ForkSettings } from "./settings.js";

const JSON_BODY: HeaderList = [["content-type", "application/json"]];
const CREDENTIAL = /^authorization$|api-key$/i;

/** Makes a live call through the boundary that captured it. */
export type Sender = (sendLive: SendLive) => Promise<WireResponse>;

export interface LiveOptions extends Pick<ForkSettings, "baseUrl" | "trustedHosts"> {
  env?: NodeJS.ProcessEnv;
  isSupplied?(text: string): boolean;
}

/** How to send a model call of a fork. Throws at once when it cannot be sent, as with no key. */
export function liveSender(
  { call, request, vendor }: EditedCall,
  history: ServerHistory,
  options: LiveOptions,
): Sender {
  const { env = process.env, baseUrl } = options;
  const { wire, model, authorizeAs } = call;
  if (!wire || !model) return (sendLive) => sendLive();
  const { api } = model;
  const sendAs = (sender: Vendor, unauthorized: VendorRequest): Sender => {
    refuseSuppliedHost(unauthorized.url, options);
    const keys = envWithKey(sender, env);
    return async (sendLive) => sendLive({ ...(await sender.authorize(unauthorized, keys)), signal: wire.signal });
  };

  const conversion = vendor && convertRequest(api, request, vendor, (asked) => history.whole(asked));
  if (conversion) {
    const url = liveBase(vendor, env, baseUrl) + conversion.path;
    const send = sendAs(vendor, { method: "POST", url, headers: JSON_BODY, body: conversion.body });
    const remember = (answer: WireBody) => {
      if (api.keepsHistory) history.remember(api.parseRequest(request), api.parseResponse(bytesOf(answer)), true);
    };
    return async (sendLive) => convertedResponse(await send(sendLive), conversion, remember);
  }

  const sent = withMadeUpTurns(api, request, history);
  const { path = "", portablePath = path } = api.match(sent.method, new URL(sent.url)) ?? {};
  const headers = [...JSON_BODY, ...wire.headers.filter(([name]) => api.featureHeaders?.includes(name))];
  if (vendor) return sendAs(vendor, { ...sent, url: liveBase(vendor, env, baseUrl) + portablePath, headers });
  if (authorizeAs) return sendAs(authorizeAs, { ...sent, headers });

  refusePlaceholderKey(wire.headers, env);
  const url = baseUrl ? versionedUrl(baseUrl, vendorOfApi(api)) + path : sent.url;
  refuseSuppliedHost(url, options);
  const keepsBody = call.original === undefined && sent === request;
  if (keepsBody && url === wire.url) return (sendLive) => sendLive();
  const ownHeaders = wire.headers.filter(([name]) => name.toLowerCase() !== "content-length");
  const edited = { ...sent, url, headers: ownHeaders };
  const signer = VENDORS.find(({ apis, isSigned }) => apis.includes(api) && isSigned?.(ownHeaders));
  if (signer) return sendAs(signer, edited);
  return (sendLive) => sendLive({ ...edited, body: keepsBody ? wire.body : sent.body, signal: wire.signal });
}

/** The provider has never seen an answer that we made up, so the turns that a request only refers to are put in it. */
function withMadeUpTurns(api: WireApi, request: ApiRequest, history: ServerHistory): ApiRequest {
  if (!api.keepsHistory) return request;
  const asked = api.parseRequest(request);
  if (!history.refersToMadeUp(asked)) return request;
  const whole = history.whole(asked);
  refuseUnportable(whole);
  refuseServerHistory(whole);
  return api.keepsHistory.inline(request, whole);
}

async function convertedResponse(response: WireResponse, conversion: Conversion, onAnswer: (answer: WireBody) => void) {
  const { head, body } = response;
  const received: Uint8Array[] = [];
  for (let chunk = await body?.read(); chunk; chunk = await body?.read()) received.push(chunk);
  const failed = head.status >= 400;
  const answer = conversion.convertResponse(Buffer.concat(received), failed);
  if (!failed) onAnswer(answer);

  const pending = answer.chunks.map((chunk) => Buffer.from(chunk));
  const retry = head.headers.filter(([name]) => name.startsWith("retry-after"));
  const headers: HeaderList = [["content-type", answer.contentType], ...retry];
  return {
    head: { status: head.status, statusText: head.statusText, headers },
    body: { read: async () => pending.shift(), cancel: () => {} },
  };
}

/** The base URL that the user gave, else the vendor's own, and never a session's. It ends in the API's version. */
export function liveBase(vendor: Vendor, env: NodeJS.ProcessEnv, baseUrl?: string): string {
  const [variable] = vendor.urlVariables;
  const base = baseUrl || env[variable] || vendor.defaultUrl?.(env);
  if (base) return versionedUrl(checkBaseUrl(base), vendor);
  throw new RewindError("BAD_INPUT", `The ${vendor.name} provider needs a base URL.`, {
    next: `Set ${variable}, or pass ${option("baseUrl")}.`,
  });
}

export function checkBaseUrl(base: string): string {
  if (/^https?:\/\//.test(base) && URL.canParse(base)) return base;
  throw new RewindError("BAD_INPUT", "A base URL must be an http or https URL.");
}

/** The environment in which `vendor` authorises a call. A placeholder, which stands in for a missing key, is not in it. */
function envWithKey({ keyVariables, missingKey }: Vendor, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const real = { ...env };
  for (const name of keyVariables) if (placeholdersIn(env[name] ?? "").length > 0) delete real[name];
  const missing = missingKey ? missingKey(real) : keyVariables.slice(0, 1).find((name) => !real[name]);
  if (missing) throw missingKeyError(missing);
  return real;
}

/** The past needs no key, so an agent may have been given a placeholder. That must not be sent as if it were real. */
function refusePlaceholderKey(headers: HeaderList, env: NodeJS.ProcessEnv): void {
  const [variable] = headers.filter(([name]) => CREDENTIAL.test(name)).flatMap(([, value]) => placeholdersIn(value));
  if (!variable) return;
  // Variables that held the same key when recording share one placeholder.
  const holders = Object.keys(env).filter((name) => env[name] === placeholder(variable));
  throw missingKeyError(holders.sort().join(" or ") || variable);
}

/** The hosts that the vendors and the user's own variables name. Ask before the agent starts, since it may set others. */
export function ownHosts(env: NodeJS.ProcessEnv): string[] {
  const urls = VENDORS.flatMap(({ defaultUrl, urlVariables }) => [
    defaultUrl?.(env),
    ...urlVariables.map((name) => env[name]),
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
