/** A server on a Unix socket makes a file past `node:fs`. On replay it is made in the scratch folder. */
import { hash } from "node:crypto";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { isObject } from "../../base/json.js";
import { type BoundaryHost, interceptInRuns } from "../boundary.js";

export function redirectSocketFiles(host: BoundaryHost): void {
  const redirecting = (isWanted: (place: string) => boolean) =>
    interceptInRuns(({ args, proceed }, { files, effects }) => {
      // `net.connect` passes its arguments on as one array.
      const list = Array.isArray(args[0]) ? args[0] : [...args];
      const given = isObject(list[0]) ? list[0].path : list[0];
      const isFile = typeof given === "string" && Number.isNaN(Number(given)) && !/^(\0|\\\\)/.test(given);
      if (!isFile || !files || !effects) return proceed();
      // Not in the shadow tree, since a socket's path can be only about a hundred bytes long.
      const place = path.join(effects.scratch, hash("sha1", path.resolve(files.places.actual(given))).slice(0, 12));
      if (!isWanted(place)) return proceed();
      list[0] = isObject(list[0]) ? { ...list[0], path: place } : place;
      return proceed(Array.isArray(args[0]) ? [list] : list);
    });
  host.patch(
    net.Server.prototype,
    "listen",
    redirecting(() => true),
  );
  host.patch(net.Socket.prototype, "connect", redirecting(fs.existsSync));
}
