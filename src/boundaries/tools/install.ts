import { AsyncResource } from "node:async_hooks";
import { subscribe } from "node:diagnostics_channel";
import type { Boundary, Exports } from "../boundary.js";
import { langChain } from "./frameworks/langchain.js";
import { openAiAgents } from "./frameworks/openai-agents.js";
import { vercelAi } from "./frameworks/vercel-ai.js";

const FRAMEWORKS = [vercelAi, langChain, openAiAgents];
const NOT_HOOKED =
  "was loaded in a way that cannot be hooked, as in a bundle, so its tools are not steps. " +
  "Their code runs again on replay, with its files, commands and HTTP calls served.";

/** Makes steps of the tools of frameworks, and warns when one that no hook has seen makes a request. */
export const frameworkTools: Boundary = {
  name: "framework tools",
  level: "process",
  install(host) {
    const unseen = new Set(FRAMEWORKS);
    for (const framework of FRAMEWORKS) {
      for (const hook of framework.hooks) {
        const onLoad = (exports: Exports) => {
          unseen.delete(framework);
          hook.onLoad?.(exports, host);
        };
        host.hookPackage({ ...hook, onLoad });
      }
    }

    // Bound here, because a captured request is sent from outside its run.
    const warn = AsyncResource.bind((text: string) => host.port()?.warn(text));
    subscribe("undici:request:create", (message) => {
      const userAgent = userAgentOf((message as { request: { headers: unknown } }).request.headers);
      for (const framework of unseen) if (framework.userAgent.test(userAgent)) warn(`${framework.name} ${NOT_HOOKED}`);
    });
  },
};

/** Undici has kept headers both as text and as a flat list. */
function userAgentOf(headers: unknown): string {
  const text = Array.isArray(headers) ? headers.join("\n") : String(headers);
  return /^user-agent(?:\n|: )(.*)/im.exec(text)?.[1] ?? "";
}
