/** Listing a folder. On replay its entries come from the recording and the overlay together, so no real call can list them. */
import fs, { type Dirent } from "node:fs";
import path from "node:path";
import { callbackify } from "node:util";
import { asObject } from "../../base/json.js";
import type { EntryType } from "../../session/file-notes.js";
import { type FileCall, type Handling, usedBy } from "./file-call.js";
import { pathCall, pathOf } from "./path-calls.js";

const { UV_DIRENT_FILE, UV_DIRENT_DIR, UV_DIRENT_LINK, UV_DIRENT_SOCKET } = fs.constants as Record<string, unknown>;
const DIRENT_TYPES = { file: UV_DIRENT_FILE, folder: UV_DIRENT_DIR, link: UV_DIRENT_LINK, other: UV_DIRENT_SOCKET };
/** A link to a folder above it would otherwise be listed for ever. The system stops at about this depth too. */
const MAX_LINKS = 40;

interface Listed {
  name: string;
  type: EntryType;
  folder: string;
}

export function readdirCall(call: FileCall): Handling | undefined {
  const [, given] = call.args;
  const { encoding, recursive, withFileTypes } =
    typeof given === "string" ? asObject({ encoding: given }) : asObject(given);
  const { handling, top, entries } = list("readdir", call, recursive === true, !withFileTypes);
  if (!entries || !call.files.isRedirected) return handling;
  const encoded = (name: string) =>
    encoding === "buffer" ? Buffer.from(name) : Buffer.from(name).toString((encoding ?? "utf8") as BufferEncoding);
  const shown = ({ name, type, folder }: Listed) =>
    withFileTypes ? direntOf(encoded(name), type, folder) : encoded(path.relative(top, path.join(folder, name)));
  return { ...handling, answer: () => entries.map(shown) };
}

/** The system gives a folder's entries in an order that no copy would repeat, so they are sorted when recording too. */
export function opendirCall(call: FileCall): Handling | undefined {
  const { handling, top, entries } = list("opendir", call, asObject(call.args[1]).recursive === true, false);
  if (!entries) return handling;
  const dirents = entries.map(({ name, type, folder }) => direntOf(name, type, folder));
  if (call.files.isRedirected) return { ...handling, answer: () => dirOf(top, dirents) };
  const done = (real: unknown) => {
    handling?.done?.(real);
    (real as fs.Dir).closeSync();
    return dirOf(top, dirents);
  };
  return { ...handling, done };
}

/** Gives no entries when the call is to fail. They come in the order of Node's own `readdir` of this form. */
function list(name: string, call: FileCall, recursive: boolean, followsLinks: boolean) {
  const { files, form } = call;
  const top = pathOf(call.args[0], call) ?? "";
  const handling = pathCall(name, call, [{ need: "names" }]);
  const names = handling?.accesses[0] && !handling.answer ? files.names(handling.accesses[0].file) : undefined;
  if (!names) return { handling, top };

  const entries: Listed[] = [];
  const folders = [{ folder: top, names, links: 0 }];
  for (let next = folders.pop(); next; next = form === "promise" ? folders.pop() : folders.shift()) {
    for (const [name, type] of next.names) {
      entries.push({ name, type, folder: next.folder });
      const isLink = type === "link" && followsLinks && next.links < MAX_LINKS;
      if (!recursive || (type !== "folder" && !isLink)) continue;
      const folder = path.join(next.folder, name);
      const inside = files.names(files.access(folder, { ...usedBy(call), need: "names" }).file);
      if (inside) folders.push({ folder, names: inside, links: next.links + Number(isLink) });
    }
  }
  return { handling, top, entries };
}

function direntOf(name: string | Buffer, type: EntryType, folder: string): Dirent {
  return Reflect.construct(fs.Dirent, [name, DIRENT_TYPES[type as "file"], folder]);
}

function dirOf(folder: string, dirents: Dirent[]): fs.Dir {
  const left = dirents.values();
  const readSync = () => left.next().value ?? null;
  const later =
    <Result>(work: () => Result) =>
    (callback?: () => void) =>
      callback ? callbackify(async () => work())(callback) : Promise.resolve(work());
  const members = {
    path: folder,
    readSync,
    read: later(readSync),
    closeSync() {},
    close: later(() => {}),
    [Symbol.dispose]() {},
    async [Symbol.asyncDispose]() {},
    async *[Symbol.asyncIterator]() {
      yield* left;
    },
  };
  return Object.setPrototypeOf(members, fs.Dir.prototype);
}
