/** What the engine knows of a model API: how its calls are recognised, read, edited and written. */
import type { JsonObject } from "../base/json.js";
import type { ModelRequest, ModelResponse, Provider, RenderedRequest, RequestEdit } from "./provider.js";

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
  /** The model that the URL names. One in the body takes precedence. */
  model?: string;
}

/** A response body as it goes on the wire: one chunk, or one for each event of a stream. */
export interface WireBody {
  contentType: string;
  chunks: (string | Uint8Array)[];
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
  /** Set when the server keeps earlier turns. `inline` puts those of `whole` in place of a request's references to them. */
  keepsHistory?: { inline(request: ApiRequest, whole: ModelRequest): ApiRequest };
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
    const [, path, model, portablePath] = (actualMethod.toUpperCase() === method && pattern.exec(url.pathname)) || [];
    return path === undefined ? undefined : { path: path + url.search, portablePath, model };
  };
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
