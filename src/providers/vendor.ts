/** What the engine knows of a company that serves models: where its calls go, and how they are authorised. */
import type { ApiRequest, WireApi } from "./wire-api.js";

type Env = NodeJS.ProcessEnv;
type Headers = [name: string, value: string][];

export interface VendorRequest extends Omit<ApiRequest, "body"> {
  body?: string | Uint8Array;
  signal?: AbortSignal;
  headers: Headers;
}

/** Keys and addresses come from the user's environment and options, and never from a session. */
export interface Vendor<Name extends string = string> {
  /** What a fork's `provider` takes. */
  name: Name;
  aliases?: string[];
  /** The GenAI conventions' `gen_ai.provider.name`, which is stored on the steps that it answered. Default: `name`. */
  spanName?: string;
  /** The APIs that it serves. A call in any other API is converted to the first that suits it. */
  apis: [WireApi, ...WireApi[]];
  hosts: RegExp[];
  /** All of them are withheld from a replay. A live call needs the first, unless `missingKey` says otherwise. */
  keyVariables: string[];
  /** The variable to set before a live call can be made, for a vendor that has several ways to authorise one. */
  missingKey?(env: Env): string | undefined;
  /** The usual one first. The proxy sets them all. */
  urlVariables: [string, ...string[]];
  /** The base URL as the vendor's SDK takes it. Without one, the user must give it. */
  defaultUrl?(env: Env): string;
  /** The version, if the vendor's SDK appends it to the base URL. Other clients expect it there, so both forms are taken. */
  versionPath?: string;
  /** The URL of an API's `path`, if that is more than `versionedUrl` and the path. `made` is the URL that the agent used. */
  address?(base: string, path: string, env: Env, made?: string): string;
  /** Makes a URL of a variable's value, if the vendor's own programs take it in shorter forms. */
  expandUrl?(given: string): string;
  /** Whether a call costs nothing, as on the user's own machine. */
  isFree?(model: string, url: string): boolean;
  /** Adds a key or a signature. It is the last thing done to a request, so a signature covers what is sent. */
  authorize(request: VendorRequest, env: Env): Promise<VendorRequest>;
  /** Whether the agent signed its request. An edit breaks a signature, so an edited request is then authorised again. */
  isSigned?(headers: Headers): boolean;
  /** Set when the vendor has SDKs that read its variables, so that the proxy can stand in for it. */
  proxy?: {
    /** Whether a request whose path names no vendor is for this one. Those that none claims go to the first vendor. */
    claims?(path: string, headers: Headers): boolean;
    /** Set when its clients write the whole path after the base URL, version and all. */
    wholePath?: boolean;
    /** Set when its variables mean more than where calls go, or its requests cannot be passed on as they are. */
    notForCommands?: boolean;
    /** Where a request is to go, if it has a say within the vendor's own hosts. */
    relocate?(url: string, headers: Headers): string;
    /** Variables, besides its keys and base URLs, that show that a process is a client which has logged in another way. */
    clientVariables?: string[];
    /** An error of the proxy's own, in the shape from which the SDKs show its message. */
    errorBody(message: string, code: string): object;
  };
}

/** The URL that the value of one of the vendor's variables stands for. */
export function givenUrl({ expandUrl }: Vendor, value: string | undefined): string | undefined {
  return value && (expandUrl?.(value) ?? value);
}

/** `base` with the API's version at its end, and no slash after it. */
export function versionedUrl(base: string, { versionPath = "" }: Pick<Vendor, "versionPath"> = {}): string {
  const trimmed = base.replace(/\/+$/, "");
  return trimmed.endsWith(versionPath) ? trimmed : trimmed + versionPath;
}

export function addressAt(vendor: Vendor | undefined, base: string, path: string, env: Env, made?: string): string {
  return vendor?.address?.(base.replace(/\/+$/, ""), path, env, made) ?? versionedUrl(base, vendor) + path;
}

export function spanNameOf({ spanName, name }: Vendor): string {
  return spanName ?? name;
}

/** The variable to set before `vendor` can be called, if any. */
export function missingKeyOf({ missingKey, keyVariables }: Vendor, env: Env): string | undefined {
  return missingKey ? missingKey(env) : keyVariables.slice(0, 1).find((name) => !env[name]);
}

export function withHeader(request: VendorRequest, name: string, value: string): VendorRequest {
  return { ...request, headers: [...request.headers, [name, value]] };
}

/** An `authorize` that sends the key in `variable` as a bearer token. */
export function bearerToken(variable: string): Vendor["authorize"] {
  return async (request, env) => withHeader(request, "authorization", `Bearer ${env[variable]}`);
}
