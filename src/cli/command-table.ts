import type { Operation } from "../operations/operation.js";
import type { Declare } from "./cli.js";

interface CommandEntry {
  name: string;
  alias?: string;
  summary: string;
  /** Where the manual says more, from `docs/reference/`. */
  page: string;
  /** Set when it takes `-- CMD`. */
  runsAgent?: boolean;
  /** Only the command that runs is loaded. The web server answers `operation` at `/api/NAME`, if it only reads. */
  load(): Promise<{ declare: Declare; operation?: Operation<unknown, unknown> }>;
}

// biome-ignore format: a table reads best with one row on each line
export const JOBS: Record<string, CommandEntry[]> = {
  "Get started": [
    { name: "demo", summary: "Debug a bundled coding agent, with no key or network", page: "../../README.md#see-it-work", load: () => import("./commands/demo.js") },
    { name: "quickstart", summary: "Print starter code that records and replays a small agent", page: "library.md", load: () => import("./commands/quickstart.js") },
  ],
  "Record and replay": [
    { name: "record", summary: "Run an agent live and save a session", runsAgent: true, page: "boundaries.md", load: () => import("./commands/record.js") },
    { name: "replay", summary: "Run an agent offline, answered from a session", runsAgent: true, page: "replay.md", load: () => import("./commands/replay.js") },
    { name: "serve", summary: "Serve a session as an endpoint for the model SDKs", page: "boundaries.md#a-session-as-an-endpoint", load: () => import("./commands/serve.js") },
  ],
  "Find and read sessions": [
    { name: "list", alias: "ls", summary: "List sessions, newest first", page: "sessions.md#filters", load: () => import("./commands/list.js") },
    { name: "triage", summary: "Group what went wrong across sessions", page: "sessions.md#triage", load: () => import("./commands/triage.js") },
    { name: "inspect", summary: "Show a session's timeline", page: "sessions.md#commands-and-files", load: () => import("./commands/inspect.js") },
    { name: "show", summary: "Show one step whole: its request and its response", page: "sessions.md#commands-and-files", load: () => import("./commands/show.js") },
    { name: "context", summary: "Show the prompt that a model saw (default: the first)", page: "sessions.md", load: () => import("./commands/context.js") },
    { name: "tool", summary: "Show a tool call's arguments and result", page: "boundaries.md#tools", load: () => import("./commands/tool.js") },
    { name: "entropy", summary: "List the times, random values and ids that were drawn", page: "replay.md#clocks-and-ids", load: () => import("./commands/entropy.js") },
    { name: "diff", summary: "Compare two sessions, or two steps of one", page: "sessions.md#comparing-runs", load: () => import("./commands/diff.js") },
    { name: "doctor", summary: "Say whether a session can be replayed, what failed and what to run next", page: "replay.md#the-verdict", load: () => import("./commands/doctor.js") },
    { name: "ui", summary: "Browse, compare and fork sessions in a web page", page: "web-page.md", load: () => import("./commands/ui.js") },
  ],
  "Find the cause and test a fix": [
    { name: "blame", summary: "Find the step at which a run went wrong", runsAgent: true, page: "search-blame-experiment.md#blame", load: () => import("./commands/blame.js") },
    { name: "fork", summary: "Change one step, and let the run go on live from there", runsAgent: true, page: "fork.md", load: () => import("./commands/fork.js") },
    { name: "search", summary: "Fork one step many times, and rank the edits that were tried", runsAgent: true, page: "search-blame-experiment.md#search", load: () => import("./commands/search.js") },
    { name: "experiment", summary: "Try one change on many sessions, and count what got better and worse", runsAgent: true, page: "search-blame-experiment.md#experiments", load: () => import("./commands/experiment.js") },
    { name: "checkout", summary: "Write the project's files as they stood after a step", page: "fork.md#checkout", load: () => import("./commands/checkout.js") },
    { name: "promote", summary: "Keep a session as a regression test", runsAgent: true, page: "tests.md#promote", load: () => import("./commands/promote.js") },
    { name: "mcp", summary: "Offer these commands to a coding assistant, as an MCP server on stdio", runsAgent: true, page: "mcp.md", load: () => import("./commands/mcp.js") },
  ],
  "Work with OpenTelemetry": [
    { name: "collect", summary: "Receive OTLP traces and logs into the store", page: "traces.md#receiving-otlp", load: () => import("./commands/collect.js") },
    { name: "import", summary: "Make sessions of trace and log files", page: "traces.md#import", load: () => import("./commands/import.js") },
    { name: "export", summary: "Write a session as OTLP, or send it to a backend", page: "traces.md#export", load: () => import("./commands/export.js") },
  ],
  "Share and keep sessions": [
    { name: "report", summary: "Write a session up as JSON, Markdown and a page to share", page: "web-page.md#reports", load: () => import("./commands/report.js") },
    { name: "pack", summary: "Write a session as one shareable file, scanned for secrets", page: "secrets.md", load: () => import("./commands/pack.js") },
    { name: "unpack", summary: "Add the session in a pack to the store", page: "secrets.md#sessions-from-other-people", load: () => import("./commands/unpack.js") },
    { name: "verify", summary: "Check a session's hash chain and seal", page: "../internals/session-format.md#lines", load: () => import("./commands/verify.js") },
    { name: "upload", summary: "Copy a local store, or a leftover spool, into the store", page: "stores.md#writing-to-a-bucket", load: () => import("./commands/upload.js") },
    { name: "prune", summary: "Delete old sessions", page: "stores.md#deleting-old-sessions", load: () => import("./commands/prune.js") },
    { name: "delete", summary: "Erase sessions, and all that was made from them", page: "stores.md#erasing-a-customer", load: () => import("./commands/delete.js") },
  ],
};

export function findCommand(word: string | undefined): CommandEntry | undefined {
  return Object.values(JOBS)
    .flat()
    .find(({ name, alias = name }) => word === name || word === alias);
}
