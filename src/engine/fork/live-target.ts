/** Where a fork's live model call goes, and whether there is a key for it. A session has no say in either. */
import { placeholder, placeholdersIn } from "../../../exporters/redaction/placeholder.js";
import { option } from "../../base/advice.js";
import { RewindError } from "../../base/errors.js";
import { type Vendor, versionedUrl } from "../../providers/vendor.js";
import type { HeaderList } from "../../session/step.js";

const CREDENTIAL = /^authorization$|api-key$/i;

/** The base URL that the user gave, else the vendor's own. It ends in the API's version. */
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
export function envWithKey({ keyVariables, missingKey }: Vendor, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const real = { ...env };
  for (const name of keyVariables) if (placeholdersIn(env[name] ?? "").length > 0) delete real[name];
  const missing = missingKey ? missingKey(real) : keyVariables.slice(0, 1).find((name) => !real[name]);
  if (missing) throw missingKeyError(missing);
  return real;
}

/** The past needs no key, so an agent may have been given a placeholder. That must not be sent as if it were real. */
export function refusePlaceholderKey(headers: HeaderList, env: NodeJS.ProcessEnv): void {
  const [variable] = headers.filter(([name]) => CREDENTIAL.test(name)).flatMap(([, value]) => placeholdersIn(value));
  if (!variable) return;
  // Variables that held the same key when recording share one placeholder.
  const holders = Object.keys(env).filter((name) => env[name] === placeholder(variable));
  throw missingKeyError(holders.sort().join(" or ") || variable);
}

function missingKeyError(variable: string): RewindError {
  return new RewindError("CONFIGURATION", `A live call needs a key, and ${variable} is not set.`, {
    next: `Set ${variable}. A dry run (${option("dryRun")}) shows the request with no call.`,
  });
}
