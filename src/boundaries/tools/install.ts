import { installOnce } from "../../engine/scope.js";
import { installMcp } from "../mcp/install.js";
import { hookPackages } from "../package-hooks/hook-packages.js";
import { watchFrameworks } from "./frameworks/framework.js";
import { langChain } from "./frameworks/langchain.js";
import { openAiAgents } from "./frameworks/openai-agents.js";
import { vercelAi } from "./frameworks/vercel-ai.js";
import { nanoid, uuid } from "./id-libraries.js";

const FRAMEWORKS = [vercelAi, langChain, openAiAgents];

/** Makes steps of the tools of frameworks and MCP servers, with no edit to the agent. */
export function installTools(root: string): void {
  installOnce("tools", () => {
    hookPackages([...watchFrameworks(FRAMEWORKS), uuid, nanoid], root);
    installMcp(root);
  });
}
