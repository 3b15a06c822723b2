/** Calls that name a file by its path. When recording they run as they are. On replay they are sent to the overlay. */

import path from "node:path";
import { fileURLToPath } from "node:url";
import { asObject, isObject } from "../../base/json.js";
import { orNothing } from "../../base/or-nothing.js";
import type { Access, PathUse } from "../../engine/port.js";
import { STAT_FIELDS } from "../../session/file-notes.js";
import { isWithin } from "../../session/roots.js";
import type { AnyFunction } from "../boundary.js";
import { type FileCall, type Files, type Handling, usedBy } from "./file-call.js";
import { noteWrittenModule } from "./modules.js";
import { PATH_USES } from "./path-uses.js";

/** The process's own streams, and devices with no state. */
export const NOT_FILES =
  /^\/(dev\/(null|zero|u?random|tty|std(in|out|err)|(fd|pts)\/\d+)|proc\/self\/fd\/\d+)$|^\\\\\.\\/;
const FINAL_SLASH = /(?<=.)[\\/]\.?$/;
const NANOS_IN_SECOND = 1_000_000_000n;

/** Nothing for an argument that is not a file's path, or is one that belongs to us or to a compiler's cache. */
export function pathOf(arg: unknown, { port, files, caller }: FileCall): string | undefined {
  const given = textOf(arg);
  if (!given || given.includes("\0") || NOT_FILES.test(given)) return undefined;
  const { scratch, into } = files.effects;
  if (isWithin(scratch, given) || caller() === "compiler") return undefined;
  const isInSession = into !== undefined && isWithin(into, given);
  // A run in the library shares its process with others, which write their own sessions.
  const isOurs = port.effects ? isInSession && caller() === "ours" : isInSession || caller() === "ours";
  return isOurs ? undefined : given;
}

function textOf(arg: unknown): string | undefined {
  if (typeof arg === "string") return arg;
  if (arg instanceof Uint8Array) return Buffer.from(arg).toString();
  return orNothing(() => (isObject(arg) && "href" in arg ? fileURLToPath(String(arg.href)) : undefined));
}

export interface PathHandling extends Handling {
  accesses: Access[];
}

export function pathCall(
  name: string,
  call: FileCall,
  uses = PATH_USES[name]?.(call.args) ?? [],
): PathHandling | undefined {
  const { args, files } = call;
  const paths = uses.map((use, index) => use && pathOf(args[index], call));
  if (paths.every((given) => given === undefined)) return undefined;
  const isLoader = call.caller() === "loader" && !uses.some((use) => use?.change);
  // JSON is data, however it is read.
  const isData = isLoader && uses[0]?.need === "content" && paths[0]?.endsWith(".json");
  // Handled all the same, so that the calls inside it are not seen: code never comes from a session.
  if (isLoader && !isData && !isLoaded(name, paths[0] ?? "", files)) return { accesses: [], mayBlock: true };
  const user = isData ? usedBy({ ...call, caller: () => "agent" }) : usedBy(call);

  const redirected = [...args];
  const used: { given: string; access: Access }[] = [];
  for (const [index, given] of paths.entries()) {
    if (given === undefined) continue;
    const slash = FINAL_SLASH.exec(given)?.[0] ?? "";
    const use: PathUse = { ...uses[index], ...user, call: name, source: used[0]?.access };
    const access = accessPath(call, given, use, slash !== "");
    redirected[index] = access.place + slash;
    used.push({ given, access });
  }
  const accesses = used.map(({ access }) => access);
  if (name === "cp") accesses.push(...copiedTree(call, redirected, used[0]?.access, used[1]?.access));
  const [first] = used as [(typeof used)[0]];
  if (name === "symlink") redirected[0] = files.places.linkTarget(first.access.file, textOf(args[0]) ?? "");

  const failure = accesses.find((access) => access.failure)?.failure;
  const finish = (error?: unknown) => {
    for (const access of accesses) access.finish(error);
  };
  const isStreamed = /^(write|append)File$/.test(name) && isObject(args[1]) && !ArrayBuffer.isView(args[1]);
  return {
    accesses,
    args: files.isRedirected ? redirected : withFilterInRun(name, call),
    answer: failing(failure),
    mayBlock: isStreamed || name === "cp" || accesses.some(({ mayBlock }) => mayBlock),
    callsBack: isStreamed,
    done(result) {
      finish();
      if (!files.isRedirected) return result;
      for (const access of accesses) if (access.writes) noteWrittenModule(access);
      return shownResult(name, result, first.given, first.access, files);
    },
    failed(error) {
      finish(error);
      return files.isRedirected ? shownError(name, error, used, files) : error;
    },
  };
}

/** A call's use of one path. A final slash asks for a folder, also through a link. */
export function accessPath(
  { port, files }: Pick<FileCall, "port" | "files">,
  given: string,
  use: PathUse,
  hasFinalSlash: boolean,
): Access {
  const access = files.access(given, hasFinalSlash && !use.change ? { ...use, link: false } : use);
  if (access.mayBlock && use.need === "content" && !use.unrecorded && !use.insideTool)
    port.cannotServe(`reading ${given}`, "pipes and devices are not recorded");
  return access;
}

/** The loader gets the code that the run has written. Other code is not part of the run, and a compiler may have made it anew. */
function isLoaded(name: string, given: string, files: Files): boolean {
  if (name !== "readFile" || !files.isRedirected) return false;
  const file = files.places.actual(given);
  return files.isWritten(file) && files.entry(file).type === "file";
}

/** The answer of a call that failed when recording. */
export function failing(failure: Access["failure"]): (() => never) | undefined {
  if (!failure) return undefined;
  return () => {
    throw Object.assign(new Error(failure.message), failure);
  };
}

/** `cp` reads and writes everything below its two paths, partly in native code. */
function copiedTree(call: FileCall, redirected: unknown[], from?: Access, to?: Access): Access[] {
  const { files, args } = call;
  if (!from || !to) return [];
  redirected[2] = withFilterInRun("cp", call)[2];
  const link = !asObject(args[2]).dereference;
  const accesses: Access[] = [];
  const visit = (source: string, target: string): string => {
    const read = files.access(source, { ...usedBy(call), need: "names", link });
    const names = files.names(read.file);
    if (!names) files.access(source, { ...usedBy(call), need: "content", link });
    accesses.push(files.access(target, { ...usedBy(call), change: names ? "edit" : "replace", link }));
    for (const name of isWithin(from.file, to.file) ? [] : (names?.keys() ?? []))
      visit(path.join(source, name), path.join(target, name));
    return files.realPath(source, { change: "edit", link, unrecorded: true });
  };
  redirected[0] = visit(from.file, to.file);
  return accesses;
}

/** A filter is the agent's own code, and expects the paths that it gave. */
function withFilterInRun(name: string, { args, port, files }: FileCall): unknown[] {
  const options = asObject(args[2]);
  if (name !== "cp" || typeof options.filter !== "function") return args;
  const shown = (place: string, index: number) => {
    if (!files.isRedirected) return place;
    const given = textOf(args[index]) ?? "";
    const rest = path.relative(path.resolve(files.places.actual(given)), files.places.unshadow(place));
    return rest ? path.join(given, rest) : given;
  };
  const filter = (...places: string[]) => port.enter(() => (options.filter as AnyFunction)(...places.map(shown)));
  return [args[0], args[1], { ...options, filter }];
}

function shownResult(name: string, result: unknown, given: string, { file, place }: Access, files: Files): unknown {
  if (name === "stat" || name === "lstat") return shownStats(result, file, files);
  const text = textOf(result);
  if (text === undefined || !["realpath", "readlink", "mkdir"].includes(name)) return result;
  const depth = path.relative(text, place).split(path.sep).filter(Boolean).length;
  const shown = {
    realpath: () => files.places.shown(file),
    readlink: () => (path.isAbsolute(text) ? files.places.shown(text) : text),
    // The first folder that was made, as a part of the path that was given.
    mkdir: () => Array.from({ length: depth }).reduce<string>((folder) => path.dirname(folder), given),
  }[name as "realpath"]();
  return typeof result === "string" ? shown : Buffer.from(shown);
}

/** Gives a copy's `Stats` the recorded times and ids. */
export function shownStats(result: unknown, file: string, files: Files): unknown {
  const stats = result as Record<string, number | bigint | Date> | undefined;
  const stat = stats && files.shownStat(file, stats.ino as number);
  if (!stat) return result;
  const isBig = typeof stats.ino === "bigint";
  for (const [index, field] of STAT_FIELDS.entries()) {
    const value = stat[index] ?? 0n;
    if (isBig || !field.endsWith("Ns")) stats[field] = isBig ? value : Number(value);
    if (!field.endsWith("Ns")) continue;
    const time = field.slice(0, -2);
    const millis = Number(value / NANOS_IN_SECOND) * 1000 + Number(value % NANOS_IN_SECOND) / 1e6;
    stats[`${time}Ms`] = isBig ? value / 1_000_000n : millis;
    if (Object.hasOwn(stats, time)) stats[time] = new Date(Math.round(Number(stats[`${time}Ms`])));
  }
  return stats;
}

/** An error names the paths that the agent gave. */
function shownError(name: string, error: unknown, used: { given: string; access: Access }[], files: Files): unknown {
  if (!isObject(error)) return error;
  const pairs = used.map(({ given, access }) => [access.place, given.replace(FINAL_SLASH, "")] as const);
  // Node's own `realpath` names the absolute path at which it stopped.
  if (name === "realpath" && error.syscall !== name)
    pairs.splice(0, 1, [String(error.path), files.places.shown(String(error.path))]);
  pairs.sort(([a], [b]) => b.length - a.length);
  const shown = (text: string) => {
    const marked = pairs.reduce((whole, [place], index) => whole.replaceAll(place, `\0${index}`), text);
    const given = marked.replace(/\0(\d)/g, (_, index) => pairs[index]?.[1] ?? "");
    return given.replaceAll(files.places.tree, "");
  };
  for (const key of ["message", "stack", "path", "dest"]) {
    if (typeof error[key] === "string") Reflect.set(error, key, shown(error[key]));
  }
  return error;
}
