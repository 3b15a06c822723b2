import zlib from "node:zlib";
import { trackLocalWork } from "../../engine/port.js";
import { type Boundary, callbackOf, interceptInRuns } from "../boundary.js";

/** Clients undo a response's compression on the thread pool, so two responses could overtake each other there. */
export const localWork: Boundary = {
  name: "local work",
  level: "process",
  install(host) {
    const setBusy = trackLocalWork();
    const tracked = interceptInRuns<zlib.Gunzip>(({ self: stream, args, proceed }) => {
      const callback = callbackOf(args);
      const done = (...results: unknown[]) => {
        setBusy(stream, false);
        callback?.(...results);
      };
      setBusy(stream, true);
      return proceed(args.map((arg) => (arg === callback ? done : arg)));
    });
    let base = (zlib as unknown as { Gunzip: { prototype: zlib.Gunzip } }).Gunzip.prototype;
    while (!Object.hasOwn(base, "_transform")) base = Object.getPrototypeOf(base);
    host.patch(base, "_transform", tracked);
  },
};
