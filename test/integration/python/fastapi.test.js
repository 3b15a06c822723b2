import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { CLI, project, ROOT, start, tempDir } from "../../support/cli.js";
import { pythonWithPlugin } from "../support/pytest.js";
import { stopCollectors, tappedCollector } from "../support/python-server.js";

const REFUNDS = `python -c "import sqlite3; print(*sqlite3.connect('support.db').execute('select order_id from refunds'))"`;

describe("the FastAPI example", () => {
  const running = [];
  afterEach(() => {
    for (const { child } of running.splice(0)) child.kill("SIGKILL");
    stopCollectors();
  });

  it("goes from a complaint to a pytest test that fails until the fix, by the commands of its README", async () => {
    const cwd = project();
    fs.cpSync(path.join(ROOT, "examples/fastapi-server"), cwd, { recursive: true });
    fs.mkdirSync(path.join(cwd, "node_modules/.bin"));
    fs.symlinkSync(CLI, path.join(cwd, "node_modules/.bin/rewind-otel"));
    const readme = fs.readFileSync(path.join(cwd, "README.md"), "utf8");
    const [complaint, reproduce, fork, keep, fix] = [...readme.matchAll(/```sh\n(.*?)```/gs)].map(([, text]) => text);

    const provider = start(process.execPath, [path.join(ROOT, "examples/express-server/provider.mjs")]);
    running.push(provider);
    const exported = [...(await provider.printed("\n")).stdout.matchAll(/(\w+)=(\S+)/g)].map((found) => found.slice(1));
    const python = await pythonWithPlugin();
    const bin = path.dirname(python);
    const PATH = [bin, path.dirname(process.execPath), process.env.PATH].join(path.delimiter);
    const env = { ...Object.fromEntries(exported), PATH, HOME: tempDir(), npm_config_offline: "true" };
    const run = async (script, more) => {
      const { code, stdout, stderr } = await start("bash", ["-ec", script], { cwd, env: { ...env, ...more } }).done;
      expect(code, stdout + stderr).to.equal(0);
      return stdout + stderr;
    };

    const { url, wire } = await tappedCollector(cwd, { HOME: env.HOME });
    const withoutNode = { ...env, PATH: bin, OTEL_EXPORTER_OTLP_ENDPOINT: url };
    const server = start(python, ["-m", "uvicorn", "server:app", "--port", "0"], { cwd, env: withoutNode });
    running.push(server);
    const [, PORT] = /127\.0\.0\.1:(\d+)/.exec((await server.printed("CTRL+C")).stderr);
    const answers = await run(complaint, { PORT });
    expect(answers).to.match(/^Your refund is approved.*\nYour lamp .*\nI am sorry .*\nWe do not give refunds.*\n$/);
    server.child.kill("SIGINT");
    expect((await server.done).stderr).not.to.include("rewind-otel");
    expect(wire()).to.include("I want a refund.").and.not.include(env.OPENAI_API_KEY);

    const keyless = { OPENAI_API_KEY: undefined, OPENAI_BASE_URL: "http://127.0.0.1:9" };
    const reproduced = await run(reproduce, keyless);
    const [paid, , , refused] = answers.split("\n");
    expect(reproduced).to.include(paid).and.include(refused).and.not.include("warning");
    expect(reproduced.match(/matched/g)).to.have.length(2);
    expect(await run(fork)).to.include("Your refund is approved");
    expect(await run(keep, keyless))
      .to.match(/Never.*Refund|Refund.*Never/s)
      .and.include("The test caught it.");
    expect(await run(fix, keyless)).to.include("1 passed");
    expect(await run(REFUNDS)).to.equal("('A-17',)\n");
  });
});
