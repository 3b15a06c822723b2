/** What the launcher and the agent's processes tell each other about the proxy for commands, in the channel's folder. */
import { hash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type { Facts } from "../../session/facts.js";

const { appendFileSync, existsSync, readFileSync, writeFileSync } = fs;

export interface ProxyAddress {
  origin: string;
  /** The `digest` of each value in the launcher's environment. It can redact those without being told them. */
  knownValues: string[];
}

/** Where a command would have sent its calls to one vendor. */
export interface Target {
  vendor: string;
  origin: string;
  /** Files with the certificates that the command trusts besides the usual ones. */
  trusted: string[];
}

export interface ChildRoute extends Target {
  step: NonNullable<Facts["insideStep"]>;
  /** The command's secret variables that the launcher does not have, such as those from a `.env` file. */
  secrets: NodeJS.ProcessEnv;
}

export function digest(value = ""): string {
  return hash("sha1", value);
}

export function writeAddress(folder: string, address: ProxyAddress): void {
  writeFileSync(path.join(folder, "proxy.json"), JSON.stringify(address));
}

export function readAddress(folder: string): ProxyAddress | undefined {
  const file = path.join(folder, "proxy.json");
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}

/** `token` is the first part of the path of each request that takes this route. */
export function addRoute(folder: string, token: string, route: ChildRoute): void {
  appendFileSync(path.join(folder, "routes.jsonl"), `${JSON.stringify([token, route])}\n`, { mode: 0o600 });
}

/** By token, oldest first. */
export function readRoutes(folder: string): Record<string, ChildRoute> {
  try {
    const lines = readFileSync(path.join(folder, "routes.jsonl"), "utf8").split("\n").slice(0, -1);
    return Object.fromEntries(lines.map((line) => JSON.parse(line)));
  } catch {
    // No command was pointed at the proxy, or the run is over.
    return {};
  }
}
