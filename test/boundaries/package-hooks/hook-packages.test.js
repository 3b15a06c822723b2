import { expect } from "chai";
import { agentProject } from "../../support/agent.js";
import { startServer } from "../../support/servers.js";

const esmPackage = (name, file, source) => ({
  [`node_modules/${name}/package.json`]: JSON.stringify({ type: "module", exports: { [file]: "./main.js" } }),
  [`node_modules/${name}/main.js`]: source,
});

describe("package hooks", () => {
  it("keep a package's other exports, and warn of one they cannot wrap or never saw", async () => {
    const agent = agentProject(
      `import fallback, { count, bump } from "nanoid";
      import { tool } from "@langchain/core/tools";
      import { fileURLToPath } from "node:url";
      bump();
      console.log(fallback, count, tool(), fileURLToPath(import.meta.resolve("nanoid")).endsWith("nanoid/main.js"));
      await (await fetch(process.env.SERVER_URL, { method: "POST", body: '{"tools":[]}', headers: { "user-agent": "ai/7.0.0" } })).text();`,
      await startServer((_, response) => response.end()),
      {
        files: {
          ...esmPackage("nanoid", ".", "export let count = 0; export const bump = () => count++;\nexport default 'd';"),
          ...esmPackage("@langchain/core", "./tools", "export const tool = () => 'made';"),
        },
      },
    );
    for (const { stdout, stderr } of [await agent.record(), await agent.replay()]) {
      expect(stdout, stderr).to.equal("d 1 made true\n");
      expect(stderr.replace(/\s+/g, " "))
        .to.include("Could not hook into @langchain/core/tools")
        .and.include("The Vercel AI SDK was loaded in a way that cannot be hooked");
    }
  });
});
