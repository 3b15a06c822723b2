/** Decides which random bytes may be stored: those that are too short to be a key, and those of id libraries. */
import type { CallSite } from "../../engine/port.js";
import type { EntropyCall } from "./call-site.js";
import { codeUpTo } from "./places.js";

/** The shortest secret in common use is the nonce of AES-GCM. */
const MIN_SECRET_BYTES = 12;
/** More than this is data, and no name. */
const MAX_TOKEN_BYTES = 256;
/** Packages' own copies of these count too. */
const ID_LIBRARY = /[\\/]node_modules[\\/](.*[\\/])?(uuid|nanoid|ulid|cuid2?)[\\/.]/;
/** An id library that asks for more is filling a pool, which later ids share. */
const ONE_ID_BYTES = 16;
/** A bundled id library has no path, and is known by the code that fills its pool, minified or not. */
const BUNDLED_POOLS = [
  { fits: (size: number) => size === 256, code: /[\w$]+\s*>\s*[\w$]+\.length\s*-\s*16\b[^;]{0,80}$/ },
  {
    fits: (size: number) => size % 128 === 0,
    code: /\.length\s*<\s*([\w$]+)[^;]{0,40}allocUnsafe\(\1\s*\*\s*[\w$]+\).{0,250}$/s,
  },
];
const CODE_REACH = 400;

const codeByPlace = new Map<string, string>();

/** Replaces `bytes`, which hold fresh random values, with those that the agent is to get. */
export function drawBytes({ port, caller, frame }: EntropyCall, bytes: Buffer): void {
  const size = bytes.length;
  const isIdLibrary = ID_LIBRARY.test(frame.getFileName() ?? "");
  const isPool = size > ONE_ID_BYTES && (isIdLibrary || isBundledPool(frame, size));
  const api = isPool || isIdLibrary || size < MIN_SECRET_BYTES ? "bytes" : "token";
  if (api === "token" && size > MAX_TOKEN_BYTES) return;
  const site = isPool ? poolSite(caller) : caller;
  bytes.write(port.draw(api, site, bytes.toString("base64")), "base64");
}

/** A pool does not belong to the line that happened to fill it. */
function poolSite(caller: CallSite): CallSite {
  const points = caller.points?.slice(0, 1) ?? [];
  return { ...caller, points, lines: points.length > 0 ? [] : caller.lines.slice(0, 1), formerLines: () => [] };
}

function isBundledPool(frame: NodeJS.CallSite, size: number): boolean {
  const pools = BUNDLED_POOLS.filter(({ fits }) => fits(size));
  if (pools.length === 0) return false;
  const place = `${frame.getPosition()}:${frame.getFileName()}`;
  const leadUp = codeByPlace.get(place) ?? codeUpTo(frame, CODE_REACH);
  codeByPlace.set(place, leadUp);
  return pools.some(({ code }) => code.test(leadUp));
}
