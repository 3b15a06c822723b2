import { AsyncResource } from "node:async_hooks";
import { subscribe } from "node:diagnostics_channel";
import { currentScope } from "../../../engine/scope.js";
import type { PackageHook } from "../../package-hooks/package-hook.js";

export interface Framework {
  name: string;
  /** Matches the `User-Agent` of its requests. */
  userAgent: RegExp;
  hooks: PackageHook[];
}

/** Gives the frameworks' hooks, and warns when a framework that none of its hooks has seen makes a request. */
export function watchFrameworks(frameworks: Framework[]): PackageHook[] {
  const unseen = new Set(frameworks);
  // Bound here, because a captured request is sent from outside its run.
  const warn = AsyncResource.bind((text: string) => currentScope()?.run.warn(text));
  subscribe("undici:request:create", (message) => {
    const userAgent = userAgentOf((message as { request: { headers: unknown } }).request.headers);
    for (const { name } of [...unseen].filter((framework) => framework.userAgent.test(userAgent))) {
      warn(
        `${name} was loaded in a way that cannot be hooked, as in a bundle, so its tools run for real on replay. ` +
          "Leave it out of the bundle, or wrap them in wrapTool.",
      );
    }
  });

  return frameworks.flatMap((framework) =>
    framework.hooks.map((hook) => ({
      ...hook,
      onLoad(exports) {
        unseen.delete(framework);
        hook.onLoad?.(exports);
      },
    })),
  );
}

/** Undici has kept headers both as text and as a flat list. */
function userAgentOf(headers: unknown): string {
  const text = Array.isArray(headers) ? headers.join("\n") : String(headers);
  return /^user-agent(?:\n|: )(.*)/im.exec(text)?.[1] ?? "";
}
