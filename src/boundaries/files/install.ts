import { randomInt } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import { asObject } from "../../base/json.js";
import { agentProcess, packageSite } from "../../engine/port.js";
import { type Boundary, type BoundaryHost, interceptInRuns } from "../boundary.js";
import { DESCRIPTOR_CALLS, descriptorCall, openCall } from "./descriptors.js";
import { type FileCall, type Form, type Handler, type Handling, handled } from "./file-call.js";
import { opendirCall, readdirCall } from "./listings.js";
import { loadThroughOverlay } from "./modules.js";
import { pathCall, pathOf } from "./path-calls.js";
import { PATH_USES } from "./path-uses.js";
import { redirectSocketFiles } from "./socket-files.js";

const LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
// Taken now, so that the name of a temporary folder is one draw and not six.
const { mkdirSync } = fs;
const randomBelow = randomInt;

/** `node:fs` in all its forms. Streams, `exists` and `glob` are built on these functions, and need no patch. */
export const files: Boundary = {
  name: "files",
  level: "process",
  install(host) {
    // Such a process is served whole with its tool, and runs only when the tool does.
    if (host.process.insideTool) return;
    patchFileCalls(host);
    const runFiles = host.port()?.files;
    if (!runFiles?.isRedirected) return;
    // The process may really be in the shadow tree, in a workspace, or in another checkout than the recorded one.
    const shown = interceptInRuns(({ proceed }, port) => port.files?.places.shown(proceed() as string) ?? proceed());
    host.patch(process, "cwd", shown);
    host.patch(os, "homedir", shown);
    redirectSocketFiles(host);
    loadThroughOverlay(host, runFiles);
  },
};

/** The same calls, for the overlay of a replay in the library. Apps take these functions long before it begins. */
export const filesInLibrary: Boundary = {
  name: "files in the library",
  level: "run",
  install(host) {
    // If the whole process is or becomes a run, `files` has to see each call first, to tell who made it.
    if (!host.process) patchFileCalls(host, () => agentProcess() === undefined);
  },
};

function patchFileCalls(host: BoundaryHost, isActive = () => true): void {
  const wrapper = (form: Form, handler: Handler) => handled(form, (call) => (isActive() ? handler(call) : undefined));
  const handlers: Record<string, Handler> = {};
  for (const name of Object.keys(PATH_USES)) handlers[name] = (call) => pathCall(name, call);
  for (const [name, use] of DESCRIPTOR_CALLS) {
    const byPath = handlers[name];
    handlers[name] = (call) => descriptorCall(use, call) ?? byPath?.(call);
  }
  handlers.open = (call) => openCall(call, host);
  handlers.readdir = readdirCall;
  handlers.opendir = opendirCall;
  handlers.mkdtemp = mkdtempCall;
  handlers.mkdtempDisposable = disposableMkdtempCall;

  for (const [name, handler] of Object.entries(handlers)) {
    const patch = (owner: object, key: string, form: Form) => {
      const functions = owner as Record<string, unknown>;
      if (typeof functions[key] === "function") host.patch(functions, key, wrapper(form, handler));
    };
    const isWatch = name === "watch";
    patch(fs, `${name}Sync`, "sync");
    patch(fs.promises, name, isWatch ? "watcher" : "promise");
    if (name !== "exists") patch(fs, name, isWatch ? "watcher" : name === "openAsBlob" ? "sync" : "callback");
    if (name !== "realpath") continue;
    patch(fs.realpathSync, "native", "sync");
    patch(fs.realpath, "native", "callback");
  }
  host.patch(
    process,
    "chdir",
    wrapper("sync", (call) => pathCall("chdir", call, [{}])),
  );
  const loadEnvFile: Handler = (call) =>
    pathCall("loadEnvFile", { ...call, args: [call.args[0] ?? ".env"] }, [{ need: "content" }]);
  host.patch(process, "loadEnvFile", wrapper("sync", loadEnvFile));
}

/** The name is drawn here and not by the system, so that it repeats. */
function mkdtempCall(call: FileCall): Handling | undefined {
  const { args, port } = call;
  const prefix = pathOf(args[0], call);
  if (prefix === undefined) return undefined;
  const letters = Array.from({ length: 6 }, () => LETTERS[randomBelow(LETTERS.length)]).join("");
  const site = packageSite(`mkdtemp ${port.redactor.text(prefix.replace(/^.*[\\/]|\W/g, ""))}`);
  const folder = prefix + (call.caller() === "agent" ? port.draw("id", site, letters).replace(/\W/g, "") : letters);
  const mkdir = pathCall("mkdir", { ...call, args: [folder] });
  const make = () => {
    mkdirSync(String(mkdir?.args?.[0] ?? folder), 0o700);
    mkdir?.done?.(undefined);
    return (asObject(args[1]).encoding ?? args[1]) === "buffer" ? Buffer.from(folder) : folder;
  };
  return { answer: mkdir?.answer ?? make, failed: mkdir?.failed };
}

function disposableMkdtempCall(call: FileCall): Handling | undefined {
  const handling = mkdtempCall(call);
  const done = (path: unknown) => {
    const removeNow = () => fs.rmSync(String(path), { recursive: true, force: true });
    const remove = call.form === "sync" ? removeNow : async () => removeNow();
    return { path, remove, [call.form === "sync" ? Symbol.dispose : Symbol.asyncDispose]: remove };
  };
  return handling && { ...handling, done };
}
