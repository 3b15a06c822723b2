import { placeholder, placeholdersIn } from "../../../exporters/redaction/placeholder.js";
import { RewindError } from "../../base/errors.js";
import { VENDORS, type VendorName } from "../../providers/live-vendors.js";
import type { HeaderList } from "../../session/step.js";

const CREDENTIAL = /^(authorization|x-api-key|api-key)$/i;

export interface LiveTarget {
  /** Ends in the API's version. */
  base: string;
  headers: HeaderList;
}

/** The vendor's own host, or a base URL that the user gave. A session has no say in where a key goes. */
export function liveBase(vendor: VendorName, env: NodeJS.ProcessEnv, baseUrl?: string): string {
  const { urlVariable, defaultUrl } = VENDORS[vendor];
  const base = baseUrl || env[urlVariable] || defaultUrl;
  if (!base)
    throw new RewindError("BAD_INPUT", `The ${vendor} provider needs a base URL.`, {
      next: `Set ${urlVariable}, or pass --base-url.`,
    });
  return versioned(base, vendor === "anthropic");
}

export function liveTarget(vendor: VendorName, env: NodeJS.ProcessEnv, baseUrl?: string): LiveTarget {
  const base = liveBase(vendor, env, baseUrl);
  const { keyVariable } = VENDORS[vendor];
  const key = env[keyVariable];
  if (!key || placeholdersIn(key).length > 0) throw missingKey(keyVariable);
  const credentials: HeaderList =
    vendor === "anthropic"
      ? [
          ["x-api-key", key],
          ["anthropic-version", "2023-06-01"],
        ]
      : [["authorization", `Bearer ${key}`]];
  return { base, headers: [["content-type", "application/json"], ...credentials] };
}

/** Anthropic's own SDK takes its base URL without the version, and other clients with it. */
export function versioned(base: string, anthropic: boolean): string {
  if (!/^https?:\/\//.test(base) || !URL.canParse(base))
    throw new RewindError("BAD_INPUT", "A base URL must be an http or https URL.");
  return anthropic ? base.replace(/(\/v1)?\/*$/, "/v1") : base.replace(/\/+$/, "");
}

/** The past needs no key, so a missing one has a placeholder: which must not be sent as if it were real. */
export function refusePlaceholderKey(headers: HeaderList, env: NodeJS.ProcessEnv): void {
  const [variable] = headers.filter(([name]) => CREDENTIAL.test(name)).flatMap(([, value]) => placeholdersIn(value));
  if (!variable) return;
  // Variables that held the same key when recording share one placeholder.
  const holders = Object.keys(env).filter((name) => env[name] === placeholder(variable));
  throw missingKey(holders.sort().join(" or ") || variable);
}

function missingKey(variable: string): RewindError {
  return new RewindError("CONFIGURATION", `A live call needs a key, and ${variable} is not set.`, {
    next: `Set ${variable}. On the command line, --dry-run shows the request with no call.`,
  });
}
