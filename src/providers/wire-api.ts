/** What the engine knows of a model API: how its calls are recognised, read, edited and written. */

import type { JsonObject } from "../base/json.js";
import type { Framing } from "./framing.js";
import { areFinished } from "./messages.js";
import type { ModelTraits } from "./models.js";
import type { ModelRequest, ModelResponse, Provider, RenderedRequest, RequestEdit } from "./provider.js";
import type { BodyLayout, Note } from "./settings.js";

/** The part of an HTTP request that says what is asked. A stored URL is redacted, so it may not parse. */
export interface ApiRequest {
  method: string;
  url: string;
  body: string;
}

export interface ApiMatch {
  /**
   * The API's own part of the URL, query included. What a base URL adds in front (a version, a gateway's prefix) is left
   * out, since it differs between a laptop and CI.
   */
  path: string;
  /** `path` without what only this host understands, for sending the call to another vendor. Default: `path`. */
  portablePath?: string;
  /** The model that the URL names. */
  model?: string;
  /** Azure's name for a model, which is what is asked if the body names none. */
  deployment?: string;
  /** Set when the path shows whose server it is, as `Vendor.spanName`. */
  vendor?: string;
}

/** A response body as it goes on the wire: one chunk, or one for each event of a stream. */
export interface WireBody {
  contentType: string;
  chunks: (string | Uint8Array)[];
}

/** Changes a body's history in place, where the model would refuse it. `isStale` is asked about a reasoning's signature. */
export type HistoryRepair = (
  body: JsonObject,
  target: { traits: ModelTraits; isStale(signature: string): boolean },
  note: Note,
) => void;

/** Who made an answer: a vendor's `spanName`, or null for one that we made up. Undefined when the answer was never seen. */
export type Owner = string | null | undefined;

/**
 * What a provider that keeps history holds of the calls that were seen. `isThere` says whether the server that gets a
 * request has what that owner made. What it lacks is written into the request, as far as it is known.
 */
export interface ServerHistory {
  ownerOf(responseId: string | undefined): Owner;
  remember(request: ApiRequest, response: Uint8Array, owner: string | null): void;
  /** For the single items that the request holds or refers to. */
  withItems(request: ApiRequest, isThere: (owner: Owner) => boolean, note?: Note): ApiRequest;
  /** For the turns before the request. A conversation is always written out, since a call in it would change it. */
  withTurns(request: ApiRequest, isThere: (owner: Owner) => boolean, note?: Note): ApiRequest;
}

/** One wire API. Every function is pure. Members with no comment mean what they do in the public `Provider`. */
export interface WireApi extends Pick<Provider, "kind" | "operation" | "claims"> {
  /** Stored in sessions as `rewind.api`, so it never changes. */
  id: string;
  /** The GenAI conventions' `gen_ai.provider.name`, when the host does not tell. */
  defaultVendor: string;
  /** It sees no body, because replay asks this of every step, and a stored body is costly to expand. */
  match(method: string, url: URL): ApiMatch | undefined;
  parseRequest(request: ApiRequest): ModelRequest;
  /** Takes a whole body, which may be a stream in the API's own `Framing`. It never throws. */
  parseResponse(bytes: Uint8Array): ModelResponse;
  /** It may change the URL. */
  editRequest?(request: ApiRequest, edit: RequestEdit): ApiRequest;
  renderRequest?(request: ModelRequest): RenderedRequest;
  renderResponse?(response: ModelResponse, request: ModelRequest): WireBody;
  /** Whether a response's body is all there: one whole document, or a stream up to its last event. */
  isWhole?(bytes: Uint8Array): boolean;
  /** Set when its streams have lengths and checksums, so that text in them cannot be replaced where it stands. */
  binaryFraming?: Framing<Uint8Array>;
  layout?: BodyLayout;
  /** Whether the model can be asked this in this API. If not, another API of its vendor is used. Default: true. */
  suits?(model: string, asked: () => { hasTools: boolean; effort: unknown }): boolean;
  repairHistory?: HistoryRepair;
  /** Set when the server keeps earlier turns. `urls` fits the calls that change them. */
  keepsHistory?: { urls: RegExp; start(): ServerHistory };
  /** Request headers that switch features on, and so go with a call when it is sent with another key. */
  featureHeaders?: string[];
  /** JSON paths of ids that clients make anew in each run, and that have no effect on the answer. They are not matched. */
  varyingPaths?: string[];
  /** A request's body in one spelling, where the API takes several as the same and SDKs change between them. */
  canonical?(body: JsonObject): JsonObject;
}

/**
 * Makes a `WireApi.match` for URLs that end in `endpoint`, which is the source of a regular expression. Azure names the
 * model in the path, so there the deployment is part of what was asked and not of the base URL.
 */
export function pathMatcher(method: string, endpoint: string): WireApi["match"] {
  const pattern = new RegExp(`((?:/deployments/([^/?]+))?(${endpoint}))/?$`);
  return (actualMethod, url) => {
    const [, path, deployment, portablePath] =
      (actualMethod.toUpperCase() === method && pattern.exec(url.pathname)) || [];
    const vendor = deployment && "azure.ai.openai";
    return path === undefined ? undefined : { path: path + url.search, portablePath, deployment, vendor };
  };
}

export const DEPLOYMENT = /(?<=\/deployments\/)[^/?]+/;

/** What is wrong with a body that came whole with a success status, if it is no answer. */
export function flawOf({ isWhole, kind }: WireApi, bytes: Uint8Array, { id, messages, error }: ModelResponse) {
  if (error || areFinished(messages) || !isWhole || kind !== "model") return undefined;
  const hasBegun = id !== undefined || messages.length > 0;
  if (hasBegun) return isWhole(bytes) ? undefined : "The answer was cut off before its end.";
  const opening = Buffer.from(bytes.subarray(0, 80)).toString().replace(/\s+/g, " ");
  return `The response is not an answer in this API: ${opening ? `it begins ${JSON.stringify(opening)}` : "it is empty"}.`;
}

export function bytesOf({ chunks }: WireBody): Buffer {
  return Buffer.concat(chunks.map((chunk) => Buffer.from(chunk)));
}

/** A user's own `Provider`, as the rest of the code sees an API. Its methods are called on it, since they may use `this`. */
export function wireApiOf(provider: Provider): WireApi {
  const editBody = provider.editRequest?.bind(provider);
  return {
    id: provider.api,
    kind: provider.kind,
    operation: provider.operation,
    defaultVendor: provider.vendor ?? provider.api,
    match(method, url) {
      const path = provider.apiPath(method, url);
      return path === undefined ? undefined : { path };
    },
    claims: provider.claims?.bind(provider),
    parseRequest: ({ body }) => provider.parseRequest(body),
    parseResponse: (bytes) => provider.parseResponse(Buffer.from(bytes).toString()),
    editRequest: editBody && ((request, edit) => ({ ...request, body: editBody(request.body, edit) })),
    renderRequest: provider.renderRequest?.bind(provider),
    renderResponse: provider.renderResponse?.bind(provider),
  };
}
