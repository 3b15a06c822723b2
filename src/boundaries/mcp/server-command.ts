import path from "node:path";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { OWN_CODE_URL } from "../../base/own-files.js";
import { redactedWords } from "../../session/portable.js";

/** Where the clients that we know keep their stdio transports. */
const CLIENT_TRANSPORT =
  /node_modules\/(@modelcontextprotocol\/(sdk\/.*\/client|client)|@ai-sdk\/mcp|ai)\/(.*\/)?(mcp-)?stdio[./]/;
const PLUMBING = /\bnode:|\/cross-spawn\//;

/** What a server is matched on: its command line, without secrets or what belongs to one machine. */
export function serverCommand(
  [program = "", ...args]: string[],
  root: string,
  redactor: Redactor,
): { command: string[] } {
  const portable = (word: string) => {
    const relative = path.dirname(root) === root ? word : word.replaceAll(root, ".");
    return relative.replace(/^[^=\s]*[\\/]node_modules[\\/]/, "node_modules/");
  };
  const name = path.isAbsolute(program) ? path.basename(program) : program;
  return { command: redactedWords([name, ...args.map(portable)], redactor) };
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
