import { drawingIds } from "../entropy/draw.js";
import type { AnyFunction, PackageHook } from "../package-hooks/package-hook.js";

export const uuid: PackageHook = {
  specifiers: ["uuid", "@langchain/core/utils/uuid"],
  wrap: { v1: drawingIds, v4: drawingIds, v6: drawingIds, v7: drawingIds },
};

export const nanoid: PackageHook = {
  specifiers: ["nanoid", "nanoid/non-secure"],
  wrap: {
    nanoid: drawingIds,
    customAlphabet:
      (customAlphabet) =>
      (...args: unknown[]) =>
        drawingIds(customAlphabet(...args) as AnyFunction),
  },
};
