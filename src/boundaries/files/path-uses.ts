/** What each of Node's file functions does with its paths. */
import fs from "node:fs";
import { asObject } from "../../base/json.js";
import type { PathUse } from "../../engine/port.js";

/** One use for each leading argument. Nothing stands for an argument that is not a path to be looked at. */
export type Uses = (args: unknown[]) => (PathUse | undefined)[];

const { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC, O_EXCL, O_NOFOLLOW = 0 } = fs.constants;

const always =
  (...uses: (PathUse | undefined)[]): Uses =>
  () =>
    uses;
const edits = always({ change: "edit" });
const editsLink = always({ change: "edit", link: true });

export const PATH_USES: Record<string, Uses> = {
  access: always({}),
  exists: always({}),
  statfs: always({}),
  realpath: always({}),
  readlink: always({ link: true }),
  stat: always({ need: "stat" }),
  lstat: always({ need: "stat", link: true }),
  open: ([, flags]) => [{ ...opening(flags ?? "r"), keeps: true }],
  readFile: ([, options]) => [opening(asObject(options).flag ?? "r")],
  writeFile: ([, , options]) => [{ ...opening(asObject(options).flag ?? "w"), need: "type" }],
  appendFile: ([, , options]) => [{ ...opening(asObject(options).flag ?? "a"), need: "type" }],
  openAsBlob: always({ need: "content" }),
  watch: always({ keeps: true }),
  mkdir: ([, options]) => [{ change: "edit", link: !asObject(options).recursive }],
  unlink: always({ change: "remove", link: true }),
  rm: always({ change: "remove", link: true }),
  rmdir: ([, options]) => [{ change: "remove", link: true, need: asObject(options).recursive ? "type" : "names" }],
  rename: always({ change: "move", link: true }, { change: "replace", link: true, need: "names" }),
  copyFile: always({ need: "content" }, { change: "replace" }),
  cp: always({ need: "content", link: true }, { change: "edit", link: true }),
  link: always({ change: "edit", link: true }, { change: "replace", link: true }),
  symlink: always(undefined, { change: "replace", link: true }),
  truncate: edits,
  chmod: edits,
  chown: edits,
  utimes: edits,
  lchmod: editsLink,
  lchown: editsLink,
  lutimes: editsLink,
};

/** `flags` is a string such as `a+`, or a sum of constants. */
function opening(flags: unknown): PathUse {
  const has = (letters: RegExp, bits: number) =>
    typeof flags === "number" ? (flags & bits) !== 0 : letters.test(String(flags));
  const link = has(/x/, O_EXCL | O_NOFOLLOW);
  if (has(/w/, O_TRUNC)) return { change: "replace", link };
  if (!has(/[a+]/, O_WRONLY | O_RDWR | O_CREAT)) return { need: "content", link };
  return { change: "edit", link };
}
