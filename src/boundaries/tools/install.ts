import type { Boundary, PackageHook } from "../boundary.js";
import { langChain } from "./frameworks/langchain.js";
import { mastra } from "./frameworks/mastra.js";
import { openAiAgents } from "./frameworks/openai-agents.js";
import { vercelAi } from "./frameworks/vercel-ai.js";
import { unhooked } from "./unhooked.js";

const FRAMEWORKS = [vercelAi, langChain, openAiAgents, mastra];

/** Makes steps of the tools of frameworks. */
export const frameworkTools: Boundary = {
  name: "framework tools",
  level: "run",
  install(host) {
    for (const framework of FRAMEWORKS) {
      unhooked.add(framework);
      for (const hook of framework.hooks) {
        const onLoad: PackageHook["onLoad"] = (exports, _, isLate) => {
          if (!isLate || !framework.hooksEachRunIfLate) unhooked.delete(framework);
          hook.onLoad?.(exports, host, isLate);
        };
        host.hookPackage({ ...hook, onLoad });
      }
    }
  },
};
