import fs from "node:fs";
import { decode, encode } from "@jridgewell/sourcemap-codec";

/** A smaller map goes into its file, since a file of its own would take a whole block of the disk. */
const MAX_INLINE_BYTES = 2048;

/** Takes the map of a built file away. */
export function removeMap(file) {
  fs.rmSync(`${file}.map`);
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/\/\/# sourceMappingURL=.*\n$/, ""));
}

/** Keeps only which source line each part of a built file came from. That is all a stack trace needs, at a fifth of the size. */
export function keepOnlyLines(file) {
  const map = JSON.parse(fs.readFileSync(`${file}.map`, "utf8"));
  if (map.sources.length === 0) return removeMap(file);
  const beginsLine = ([, source, line], at, segments) =>
    segments[at - 1]?.[1] !== source || segments[at - 1][2] !== line;
  const mappings = encode(decode(map.mappings).map((segments) => segments.filter(beginsLine)));
  const json = JSON.stringify({ ...map, mappings });
  if (json.length > MAX_INLINE_BYTES) return fs.writeFileSync(`${file}.map`, json);
  removeMap(file);
  fs.appendFileSync(
    file,
    `//# sourceMappingURL=data:application/json;base64,${Buffer.from(json).toString("base64")}\n`,
  );
}
