/** What the engine knows of a company that serves models: where its calls go, and how they are authorised. */
import type { ApiRequest, WireApi } from "./wire-api.js";

type Env = NodeJS.ProcessEnv;
type Headers = [name: string, value: string][];

export interface VendorRequest extends ApiRequest {
  headers: Headers;
}

/** Keys and addresses come from the user's environment and options, and never from a session. */
export interface Vendor<Name extends string = string> {
  /** What a fork's `provider` takes, and what is stored on the steps that this vendor answered. */
  name: Name;
  aliases?: string[];
  /** The APIs that it serves. A call in any other API is converted to the first. */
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
  /** Adds a key or a signature. It is the last thing done to a request, so a signature covers what is sent. */
  authorize(request: VendorRequest, env: Env): Promise<VendorRequest>;
  /** Whether the agent signed its request. An edit breaks a signature, so an edited request is then authorised again. */
  isSigned?(headers: Headers): boolean;
  /** Set when the vendor has SDKs that read its variables, so that the proxy can stand in for it. */
  proxy?: {
    /** Whether a request whose path names no vendor is for this one. Those that none claims go to the first vendor. */
    claims?(path: string, headers: Headers): boolean;
    /** Variables, besides its keys and base URLs, that show that a process is a client which has logged in another way. */
    clientVariables?: string[];
    /** An error of the proxy's own, in the shape from which the SDKs show its message. */
    errorBody(message: string, code: string): object;
  };
}

/** `base` with the API's version at its end, and no slash after it. */
export function versionedUrl(base: string, { versionPath = "" }: Pick<Vendor, "versionPath"> = {}): string {
  const trimmed = base.replace(/\/+$/, "");
  return trimmed.endsWith(versionPath) ? trimmed : trimmed + versionPath;
}

/** An `authorize` that sends the key in `variable` as a bearer token. */
export function bearerToken(variable: string): Vendor["authorize"] {
  return async (request, env) => ({
    ...request,
    headers: [...request.headers, ["authorization", `Bearer ${env[variable]}`]],
  });
}
