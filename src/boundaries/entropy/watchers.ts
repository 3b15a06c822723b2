import { hash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { parseJson } from "../../base/json.js";
import { type Port, packageSite } from "../../engine/port.js";
import { type Boundary, interceptInRuns, type MethodCall } from "../boundary.js";
import { framesAbove } from "../stack.js";

/** On Linux, Node makes a recursive watcher out of plain ones. */
const RECURSIVE_WATCHER = "node:internal/fs/recursive_watch";

/**
 * Puts the events of `fs.watch` in the journal. An agent that watches its project reads files in answer to them, and when
 * they come, and how many, depends on the system.
 */
export const watchers: Boundary = {
  name: "watchers",
  level: "process",
  install: (host) => host.patch(fs, "watch", interceptInRuns(watch)),
};

function watch({ args: [given], proceed }: MethodCall<unknown>, port: Port): unknown {
  const watcher = proceed() as fs.FSWatcher;
  const { files, effects } = port;
  if (!files || !effects || port.tool) return watcher;
  if (framesAbove(watch).some((frame) => frame.getFileName() === RECURSIVE_WATCHER)) return watcher;
  // The files boundary has seen the call first, and on replay has sent it to the overlay.
  const place = path.resolve(given instanceof URL ? fileURLToPath(given) : String(given));
  const stored = effects.roots.stored(files.places.unshadow(place));
  keepEvents(watcher, `fs.watch ${hash("sha256", stored).slice(0, 8)}`, port);
  return watcher;
}

/** Each event has its place in the recorded order, and its arguments are a draw. */
function keepEvents(watcher: fs.FSWatcher, name: string, port: Port): void {
  const site = packageSite(name);
  const emit = watcher.emit.bind(watcher) as (...args: unknown[]) => boolean;
  let live: unknown[] | undefined;

  const callback = () => {
    const [type = "change", file = null] = live ?? [];
    const json = JSON.stringify([type, file && port.redactor.text(String(file)), Buffer.isBuffer(file)]);
    const drawn = parseJson(port.draw("usage", site, json));
    if (live) emit("change", ...live);
    else if (Array.isArray(drawn)) emit("change", drawn[0], drawn[2] ? Buffer.from(String(drawn[1])) : drawn[1]);
  };
  const events = port.events(site, callback);

  const divert = (event: unknown, ...args: unknown[]) => {
    if (event === "close") events.close();
    if (event !== "change") return emit(event, ...args);
    live = args;
    try {
      events.fire();
    } finally {
      live = undefined;
    }
    return true;
  };
  Object.defineProperty(watcher, "emit", { value: divert, writable: true, configurable: true });
}
