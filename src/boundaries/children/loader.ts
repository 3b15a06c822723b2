import { framesAbove, ownerOf } from "../stack.js";

const GO_BETWEENS = ["node:", "rewind-otel"];
const LOADER = /^(tsx|vite|vite-node|esbuild-register|bundle-require|@esbuild-kit\/.*)$/;

/** Whether a module loader is starting its compiler. That depends on its cache, and is no part of what the agent does. */
export function isCalledByLoader(): boolean {
  const scripts = framesAbove(isCalledByLoader).flatMap((frame) => frame.getFileName() ?? []);
  const owners = scripts.map(ownerOf).filter((owner) => !GO_BETWEENS.includes(owner));
  return owners[0] === "esbuild" && LOADER.test(owners.find((owner) => owner !== "esbuild") ?? "");
}
