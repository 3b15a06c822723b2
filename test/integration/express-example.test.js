import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { ROOT, start } from "../support/cli.js";
import { INSTALL_TIMEOUT_MS } from "./support/corpus.js";
import { startExample } from "./support/express-example.js";

describe("the Express example", function () {
  this.timeout(INSTALL_TIMEOUT_MS);

  it("goes from a complaint to a test that fails without the fix, by the commands of its README", async () => {
    const readme = fs.readFileSync(path.join(ROOT, "examples/express-server/README.md"), "utf8");
    const [complaint, reproduce, fork, keep, revert] = [...readme.matchAll(/```sh\n(.*?)```/gs)].map(
      ([, text]) => text,
    );
    const { cwd, env, startServer, stop } = await startExample();
    const run = async (script, more) => {
      const { code, stdout, stderr } = await start("bash", ["-ec", script], { cwd, env: { ...env, ...more } }).done;
      expect(code, stdout + stderr).to.equal(0);
      return stdout + stderr;
    };
    try {
      const server = await startServer();
      const answers = await run(complaint, { PORT: server.port }).finally(() => server.child.kill("SIGKILL"));
      expect(answers).to.match(/^Your lamp .*\nI am sorry .*\nWe do not give refunds.*\n$/);
      expect((await server.done).stderr).to.equal("");
      await run("rm support.db*");

      const keyless = { OPENAI_API_KEY: undefined, OPENAI_BASE_URL: "http://127.0.0.1:9" };
      const reproduced = await run(reproduce, keyless);
      expect(reproduced.split(answers.trim().split("\n")[2])).to.have.length.above(2);
      expect(reproduced).to.include("matched").and.not.include("warning");
      expect(await run(fork)).to.include("Your refund is approved");
      expect(await run("npx rewind-otel diff c-7 fixed || true")).to.include("They first differ at step 10.");

      const [edit, promote] = keep.split("\n");
      const refused = await run(
        `${edit}; ${promote.replace("--drift live", "")} || echo "exit $?"; mv agent.mjs.old agent.mjs`,
      );
      expect(refused.replace(/\s+/g, " "), refused).to.match(
        /exit 3.*5 model calls .* asked again.* [\d,]+ tokens \(\$0\.\d+\).*--drift live/,
      );
      expect(await run(keep)).to.match(/pass 1/);
      await run("node --test test/refund.test.mjs", { ...keyless, CI: "true" });
      expect(await run(revert))
        .to.match(/Never.*Refund|Refund.*Never/s)
        .and.include("The test caught it.");
      expect(fs.readdirSync(cwd).filter((name) => name.startsWith("support.db"))).to.eql([]);
    } finally {
      stop();
    }
  });
});
