/** Python's file calls. */
import { lstatSync } from "node:fs";
import type { Access } from "../../engine/port.js";
import { STAT_FIELDS } from "../../session/file-notes.js";
import type { Files } from "../files/file-call.js";
import { accessPath, NOT_FILES } from "../files/path-calls.js";
import { PATH_USES } from "../files/path-uses.js";
import type { Handlers, Message } from "./remote-call.js";

/** Packages, the standard library and caches of compiled code. */
const INSTALLED = /\/((site|dist)-packages|__pycache__|lib(64)?\/python3\.\d+t?)(\/|$)/;
const USES: typeof PATH_USES = {
  ...PATH_USES,
  readdir: () => [{ need: "names" }],
  database: () => [{ need: "content", change: "edit", keeps: true }],
};

export const files: Handlers = {
  shown: ({ path }, { port }) => ({ path: port.files?.places.shown(path) ?? path }),

  file({ name, paths, flags, link, loader, target }, { port, call }) {
    const { files, tool } = port;
    if (!files) return {};
    const uses = USES[name]?.([undefined, flags ?? undefined]) ?? [];
    const accesses: (Access | undefined)[] = [];
    const places = (paths as (string | null)[]).map((given, index) => {
      const own = uses[index];
      if (!given || !own || given.includes("\0") || NOT_FILES.test(given)) return null;
      const unrecorded = loader || INSTALLED.test(given);
      if (unrecorded && !own.change && !files.isWritten(files.places.actual(given))) return null;
      const slash = given.endsWith("/") ? "/" : "";
      const user = { unrecorded, insideTool: tool !== undefined, tool, call: name, source: accesses[0] };
      const access = accessPath({ port, files }, given, { ...own, ...user, link: own.link || link }, slash !== "");
      accesses[index] = access;
      return files.isRedirected ? access.place + slash : null;
    });

    call.followUps.done = ({ failure }: Message) => {
      const error = failure && Object.assign(new Error(failure), { code: failure, syscall: name });
      for (const access of accesses) access?.finish(error);
      return {};
    };
    const [first, second] = accesses;
    if (target && second && files.isRedirected) places[0] = files.places.linkTarget(second.file, target);
    const names = first && name === "readdir" ? files.names(first.file) : undefined;
    return {
      places,
      names: names && [...names],
      stat: first && uses[0]?.need === "stat" ? recordedStat(first, files) : undefined,
      failure: accesses.find((access) => access?.failure)?.failure?.code,
      writes: accesses.some((access) => access?.writes),
    };
  },
};

/** As text, since nanoseconds do not fit a double. */
function recordedStat({ file, place }: Access, files: Files): Record<string, string> | undefined {
  const isThere = files.isRedirected && files.entry(file).type !== "absent";
  const stat = isThere ? files.shownStat(file, lstatSync(place, { bigint: true }).ino) : undefined;
  return stat && Object.fromEntries(STAT_FIELDS.map((field, index) => [field, String(stat[index])]));
}
