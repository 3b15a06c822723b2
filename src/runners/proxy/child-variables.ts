/** Points a command that runs live at the launcher's proxy, unless that could change where or how its calls go. */

import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { secretEnvNames } from "../../../exporters/redaction/secret-names.js";
import { commandLine } from "../../base/command-line.js";
import { messageOf } from "../../base/errors.js";
import { withFoldersAbove } from "../../base/folders-above.js";
import { warnOnce } from "../../base/tell-user.js";
import { PROXIED_VENDORS } from "../../providers/registry.js";
import type { Vendor } from "../../providers/vendor.js";
import type { Channel } from "../command/channel.js";
import { addRoute, type ChildRoute, digest, readAddress } from "./child-routes.js";

type Env = NodeJS.ProcessEnv;

const { existsSync, readFileSync, statSync } = fs;

/** These pass variables on to a place where our loopback address means another machine. */
const RUNS_ELSEWHERE = /(^|[\s/;&|(])(docker|docker-compose|podman|nerdctl|kubectl|ssh)(\.exe)?(\s|$)/;
const TRUST_VARIABLES = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"];
const OTHER_TLS_SETTING = /^(SSL_CERT_DIR|NODE_TLS_REJECT_UNAUTHORIZED|\w+_CLIENT_CERT)$/;
const ENV_FILES = [".env", ".env.local"];

/** Claimed by a process that records itself. It cannot serve a proxy while it waits for a command. */
export const NO_LAUNCHER = "no launcher";

export interface Child {
  env: Env;
  /** A real path. */
  cwd: string;
  words: readonly string[];
}

/** The variables to add to the environment of a command. `step` is its place in the session that is being written. */
export function variablesInsideStep(channel: Channel, step: ChildRoute["step"] | undefined, child: Child): Env {
  try {
    return step && !RUNS_ELSEWHERE.test(child.words.join(" ")) ? proxyVariables(channel, step, child) : {};
  } catch (error) {
    warnOnce(`model calls that commands make are not recorded: ${messageOf(error)}`);
    return {};
  }
}

function proxyVariables(channel: Channel, step: ChildRoute["step"], { env, cwd }: Child): Env {
  const address = readAddress(channel.folder);
  const inFiles = namesInEnvFiles(cwd);
  const variables: Env = {};
  for (const vendor of PROXIED_VENDORS.filter(({ proxy }) => !proxy?.notForCommands)) {
    for (const [name, base] of basesOf(vendor, env, inFiles)) {
      if (channel.isClaimed(NO_LAUNCHER))
        warnOnce(`if a command calls ${base.host}, that call is recorded only under "${commandLine("record")}".`);
      if (!address || base.origin === address.origin) continue;
      const obstacle = ownSetting(base, env) ?? ownSetting(new URL(address.origin), env);
      if (obstacle) {
        warnOnce(`if a command calls ${base.host}, that call is not recorded, since the command has ${obstacle} set.`);
        continue;
      }
      const token = `rewind-${randomBytes(8).toString("hex")}`;
      const trusted = TRUST_VARIABLES.flatMap((trust) => (env[trust] ? path.resolve(cwd, env[trust]) : []));
      const unknown = secretEnvNames(env, channel.readPlan().rules).filter(
        (secret) => !address.knownValues.includes(digest(env[secret])),
      );
      const secrets = Object.fromEntries(unknown.map((secret) => [secret, env[secret]]));
      addRoute(channel.folder, token, { vendor: vendor.name, origin: base.origin, trusted, step, secrets });
      // A client may append to the base URL as text, so it ends in a slash only if the command's own did.
      const rest = base.pathname === "/" && !env[name]?.endsWith("/") ? "" : base.pathname;
      variables[name] = `${address.origin}/${token}${rest}`;
    }
  }
  return variables;
}

/** The base URLs that a command would use for a vendor, by variable. None if nothing shows that it is a client. */
function basesOf(vendor: Vendor, env: Env, inFiles: Set<string>): [name: string, base: URL][] {
  const { urlVariables, keyVariables, proxy } = vendor;
  const given = urlVariables.filter((name) => env[name] !== undefined);
  const isClient = [...keyVariables, ...(proxy?.clientVariables ?? [])].some((name) => env[name] || inFiles.has(name));
  // A variable that we set would win over the one in a file, and send the key to another host.
  const usesDefault = given.length === 0 && isClient && !urlVariables.some((name) => inFiles.has(name));
  return (usesDefault ? urlVariables.slice(0, 1) : given).flatMap((name) => {
    const base = URL.parse(env[name] ?? vendor.defaultUrl?.(env) ?? "");
    const isPlain = base && /^https?:$/.test(base.protocol) && base.href === base.origin + base.pathname;
    return isPlain ? [[name, base]] : [];
  });
}

/** The variables that the `.env` files in a folder and above it define, since a command may load any of them. */
function namesInEnvFiles(folder: string): Set<string> {
  const files = withFoldersAbove(folder).flatMap((one) => ENV_FILES.map((name) => path.join(one, name)));
  const present = files.filter((file) => existsSync(file) && statSync(file).isFile());
  const text = present.map((file) => readFileSync(file, "utf8")).join("\n");
  return new Set(text.match(/(?<=^[ \t]*(export +)?)\w+(?=[ \t]*=)/gm));
}

/** The name of a variable with which the command would reach `url` in a way that the proxy would not. */
function ownSetting({ protocol, hostname }: URL, env: Env): string | undefined {
  const names = Object.keys(env).filter((name) => env[name]);
  const exempt = (env.no_proxy || env.NO_PROXY || "").split(/[\s,]+/).map((host) => host.replace(/^\*?\./, ""));
  const isExempt = exempt.some((host) => host === "*" || `.${hostname}`.endsWith(`.${host}`));
  const viaProxy = isExempt ? [] : [`${protocol.slice(0, -1)}_proxy`, "all_proxy"];
  return names.find(
    (name) => viaProxy.includes(name.toLowerCase()) || (protocol === "https:" && OTHER_TLS_SETTING.test(name)),
  );
}
