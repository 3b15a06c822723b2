/** What our servers share: the address to listen on, the token, and a store that is not written. */
import * as z from "zod";
import { option } from "../base/advice.js";
import { assertInput } from "../base/assertions.js";

export { readOnly } from "../../exporters/stores/read-only.js";

export const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|::1)$/;

const bareHost = (host: string) => host.trim().replace(/^\[(.*)\]$/, "$1");

/** Node takes an empty host for every address, and an unset shell variable must not open the port to everyone. */
export const hostInput = z.string().overwrite(bareHost).min(1, "it must be a host name or an address");

export function tokenIn(env: NodeJS.ProcessEnv, tokenEnv: string | undefined): string | undefined {
  const token = tokenEnv === undefined ? undefined : (env[tokenEnv]?.trim() ?? "");
  const next = "Set that variable to the token that others must present.";
  assertInput(token !== "", `${option("tokenEnv")} names ${tokenEnv}, which is not set or is empty.`, next);
  return token;
}
