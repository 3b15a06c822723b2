/** Calls on an open file. They act on the file that `open` was sent to, so they need only be seen, and kept in order. */
import fs from "node:fs";
import type { FileHandle } from "node:fs/promises";
import { isObject } from "../../base/json.js";
import type { PathUse } from "../../engine/port.js";
import type { BoundaryHost } from "../boundary.js";
import { type FileCall, type Handling, handled, usedBy } from "./file-call.js";
import { failing, pathCall, shownStats } from "./path-calls.js";

const reads: PathUse = { need: "content" };
const writes: PathUse = { change: "edit" };

/** By the name of the `FileHandle` method. Where Node's function has an `f` before that name, it is in `PREFIXED`. */
const USES: Record<string, PathUse | undefined> = {
  read: reads,
  readv: reads,
  readFile: reads,
  write: writes,
  writev: writes,
  writeFile: writes,
  appendFile: writes,
  truncate: writes,
  chmod: writes,
  chown: writes,
  utimes: writes,
  stat: { need: "stat" },
  sync: undefined,
  datasync: undefined,
  close: undefined,
};
const PREFIXED = ["truncate", "chmod", "chown", "utimes", "stat", "sync", "datasync"];
/** These change a file even through a descriptor that is open only for reading. */
const BY_OWNER = ["chmod", "chown", "utimes"];

/** The name of each of Node's functions for descriptors, and of its row in `USES`. */
export const DESCRIPTOR_CALLS = new Map(
  Object.keys(USES).map((name) => [PREFIXED.includes(name) ? `f${name}` : name, name]),
);

interface OpenFile {
  file: string;
  /** Set when replay reads it straight from the disk. */
  isReal: boolean;
  opener: ReturnType<FileCall["caller"]>;
}

/** By descriptor. */
const openFiles = new Map<unknown, OpenFile>();
let areHandlesPatched = false;

export function openCall(call: FileCall, host: BoundaryHost): Handling | undefined {
  const handling = pathCall("open", call);
  const access = handling?.accesses[0];
  if (!handling || !access) return handling;
  const done = (result: unknown) => {
    const opened = {
      file: access.file,
      isReal: call.files.isRedirected && access.place === access.file,
      opener: call.caller(),
    };
    // The number may be that of a file which was closed past `node:fs`.
    if (access.mayBlock) openFiles.delete(isObject(result) ? result.fd : result);
    else if (typeof result === "number") openFiles.set(result, opened);
    else watchHandle(result as FileHandle, opened, host);
    return handling.done?.(result);
  };
  return { ...handling, done };
}

/** Node does not export the class, so its methods are patched when the first one is made. */
function watchHandle(handle: FileHandle, opened: OpenFile, host: BoundaryHost): void {
  const { fd } = handle;
  openFiles.set(fd, opened);
  const wrapper = (name: string) =>
    handled("promise", (call) => descriptorCall(name, call, (call.self as FileHandle).fd));
  host.patch(handle, "close", wrapper("close"));
  if (areHandlesPatched) return;
  areHandlesPatched = true;
  const prototype = Object.getPrototypeOf(handle);
  for (const name of Object.keys(USES)) if (name in prototype) host.patch(prototype, name, wrapper(name));
}

export function descriptorCall(name: string, call: FileCall, target = call.args[0]): Handling | undefined {
  const descriptor = isObject(target) ? target.fd : target;
  const opened = openFiles.get(descriptor);
  if (!opened) return undefined;
  if (name === "close") openFiles.delete(descriptor);
  const use = USES[name];
  const data = call.args[target === call.args[0] ? 1 : 0];
  const isStreamed = /^(write|append)File$/.test(name) && isObject(data) && !ArrayBuffer.isView(data);
  if (!use) return {};

  const access = call.files.access(opened.file, {
    ...use,
    ...usedBy({ ...call, caller: () => opened.opener }),
    call: name,
  });
  const onCopy = () => {
    const values = target === call.args[0] ? call.args.slice(1) : call.args;
    return Reflect.apply(fs[`${name as "chmod"}Sync`], fs, [access.place, ...values]);
  };
  return {
    answer: failing(access.failure) ?? (opened.isReal && BY_OWNER.includes(name) ? onCopy : undefined),
    mayBlock: isStreamed,
    callsBack: isStreamed,
    done(result) {
      access.finish();
      return name === "stat" ? shownStats(result, opened.file, call.files) : result;
    },
    failed(error) {
      access.finish(error);
      return error;
    },
  };
}
