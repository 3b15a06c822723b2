import path from "node:path";
import { bodyOf } from "../../../exporters/body.js";
import { OWN_CODE_URL } from "../../base/own-files.js";
import type { Run } from "../../engine/run.js";
import { redactedWords } from "../../runners/preload/identity.js";
import { stepsAhead } from "./recorded.js";

export const START_STEP = "mcp:start";

/** Where the clients that we know keep their stdio transports. */
const CLIENT_TRANSPORT =
  /node_modules\/(@modelcontextprotocol\/(sdk\/.*\/client|client)|@ai-sdk\/mcp|ai)\/(.*\/)?(mcp-)?stdio[./]/;
const PLUMBING = /\bnode:|\/cross-spawn\//;

/** What a server is matched on: its command line, without secrets or what belongs to one machine. */
export function serverCommand([program = "", ...args]: string[], root: string, run: Run): { command: string[] } {
  const portable = (word: string) => {
    const relative = path.dirname(root) === root ? word : word.replaceAll(root, ".");
    return relative.replace(/^[^=\s]*[\\/]node_modules[\\/]/, "node_modules/");
  };
  const name = path.isAbsolute(program) ? path.basename(program) : program;
  return { command: redactedWords([name, ...args.map(portable)], run.redactor) };
}

export function wasRecordedAsServer(command: { command: string[] }, run: Run): boolean {
  const steps = stepsAhead(run, START_STEP);
  if (steps.length === 0) return false;
  const { data } = run.redactor.body(bodyOf(JSON.stringify(command)));
  return steps.some((step) => step.payload?.requestBody().data === data);
}

/** Whether the code that is spawning a process is an MCP client's transport. */
export function spawnedByMcpClient(): boolean {
  const frames = String(new Error().stack).replaceAll("\\", "/").split("\n").slice(1);
  const caller = frames.find((frame) => !PLUMBING.test(frame) && !isOurs(frame));
  return CLIENT_TRANSPORT.test(caller ?? "");
}

/** With source maps on, a frame names a path and not a URL. */
function isOurs(frame: string): boolean {
  return frame.includes(OWN_CODE_URL) || frame.includes(decodeURIComponent(new URL(OWN_CODE_URL).pathname));
}
