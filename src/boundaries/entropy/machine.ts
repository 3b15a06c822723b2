/** What the machine says of itself. Agents put it in prompts, and it differs in the next run or on the next machine. */
import os from "node:os";
import { asObject, parseJson } from "../../base/json.js";
import { packageSite } from "../../engine/port.js";
import type { AnyFunction, Boundary, BoundaryHost } from "../boundary.js";
import { type EntropyCall, entropyCall } from "./call-site.js";

type Kind = "fact" | "usage";

/** The platform, the versions and the addresses stay real, since code chooses by them what to load and where to listen. */
const READINGS: [owner: object, prefix: string, kind: Kind, names: string[]][] = [
  [os, "os", "fact", ["hostname", "release", "version", "totalmem", "availableParallelism"]],
  [os, "os", "usage", ["cpus", "freemem", "loadavg", "uptime"]],
  [process.memoryUsage, "process.memoryUsage", "usage", ["rss"]],
  [process, "process", "fact", ["constrainedMemory"]],
  [process, "process", "usage", ["memoryUsage", "availableMemory", "cpuUsage", "resourceUsage"]],
];

export const machine: Boundary = {
  name: "machine",
  level: "run",
  install(host) {
    for (const [owner, prefix, kind, names] of READINGS) {
      for (const name of names.filter((name) => name in owner)) {
        patchReading(host, owner, name, (call, live) => drawReading(call, kind, `${prefix}.${name}`, live));
      }
    }
    // The ids and the home folder must agree with the real files, and a stored shell would be a command to run.
    patchReading(host, os, "userInfo", (call, live) => {
      const { username } = asObject(live);
      if (typeof username !== "string") return live;
      return { ...asObject(live), username: drawReading(call, "fact", "os.userInfo", username) };
    });
    const { timeOrigin } = performance;
    const get = (): unknown => {
      const call = entropyCall(get);
      return call ? drawReading(call, "fact", "performance.timeOrigin", timeOrigin) : timeOrigin;
    };
    host.patch(performance, "timeOrigin", { get });
  },
};

function patchReading(
  host: BoundaryHost,
  owner: object,
  name: string,
  redraw: (call: EntropyCall, live: unknown) => unknown,
) {
  host.patch(owner as Record<string, AnyFunction>, name, (original) => {
    function read(this: unknown, ...args: unknown[]): unknown {
      const live = original.apply(this, args);
      const call = entropyCall(read);
      return call ? redraw(call, live) : live;
    }
    // Such as `memoryUsage.rss`, and what lets `os.hostname` stand in a template without being called.
    return Object.assign(read, original);
  });
}

/** A fact has one queue for all who ask. A reading that holds a secret is not stored, and so is fresh on replay. */
function drawReading({ port, caller }: EntropyCall, kind: Kind, name: string, live: unknown): unknown {
  const json = JSON.stringify(live);
  if (json === undefined || (typeof live === "string" && port.redactor.text(json) !== json)) return live;
  const drawn = port.draw(kind, kind === "fact" ? packageSite(name) : caller, json);
  const value = drawn === json ? live : parseJson(drawn);
  return typeof value === typeof live ? value : live;
}
