/** Node's loader looks for code past `node:fs`, so it must be told of code that a replay has written. */
import fs from "node:fs";
import Module from "node:module";
import path from "node:path";
import { ownUrl } from "../../base/own-files.js";
import { type Access, outsideRuns } from "../../engine/port.js";
import { type BoundaryHost, intercept } from "../boundary.js";
import type { Files } from "./file-call.js";
import * as hooks from "./module-hooks.js";

const CODE = /\.[cm]?[jt]s$/;
const IMPLIED = ["", ".js", ".json", "/index.js"];

/** Unset in the library, where the loader belongs to the app. */
let places: hooks.ModulePlaces | undefined;
let isHooked = false;

/** The hooks for `import` may cost a thread, so they wait until there is something for them to do. */
export function loadThroughOverlay(host: BoundaryHost, files: Files): void {
  const { tree, shownFolders } = files.places;
  places = { links: `${tree}.modules`, shownFolders };
  hooks.initialize(places);
  if (shownFolders.some(([actual, shown]) => actual !== shown) || fs.existsSync(places.links)) hookImports();

  const resolveRequired = intercept(({ args: [request, parent, ...rest], proceed }) => {
    const from = (parent as Module | null)?.filename;
    if (typeof request !== "string" || !(path.isAbsolute(request) || (from && request[0] === "."))) return proceed();
    const given = path.resolve(path.dirname(from ?? ""), request);
    const file = path.isAbsolute(request) && from ? hooks.actualPath(given) : given;
    const isThere = (one: string) => files.isWritten(one) && files.entry(one).type === "file";
    const written = IMPLIED.map((ending) => file + ending).find(isThere);
    return written ?? proceed([file === given ? request : file, parent, ...rest]);
  });
  host.patch(Module as unknown as Record<string, unknown>, "_resolveFilename", resolveRequired);
}

/** Call it when the agent has written a file in the overlay. */
export function noteWrittenModule({ file, place }: Access): void {
  const links = places?.links;
  if (!links || !CODE.test(file)) return;
  outsideRuns(() => {
    fs.mkdirSync(links, { recursive: true });
    fs.rmSync(hooks.linkTo(file), { force: true });
    fs.symlinkSync(place, hooks.linkTo(file));
    hookImports();
  });
}

function hookImports(): void {
  if (isHooked) return;
  isHooked = true;
  Module.register(ownUrl("overlay-hooks"), { data: places });
}
