import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { parse } from "yaml";
import { jsonRequest, post } from "../collector/fixtures.js";
import { ROOT, startRewind, tempDir } from "../support/cli.js";
import { useMinio } from "./support/minio.js";

const read = (name) => parse(fs.readFileSync(path.join(ROOT, "examples/deployment", name), "utf8"), { merge: true });

describe("the deployment example", () => {
  const s3 = useMinio();
  const { services } = read("compose.yaml");

  /** A service's own command and variables, on a free port of loopback and with the test's bucket. */
  function run({ command, environment }) {
    const args = command.map((word) => (word === "0.0.0.0" ? "127.0.0.1" : word.replace(/^\d+$/, "0")));
    const given = Object.entries(environment).map(([name, value]) => [name, value.replace(/^\$\{(\w+).*/, "the-$1")]);
    return startRewind(args, { cwd: tempDir(), env: { ...Object.fromEntries(given), ...s3.env } });
  }

  it("shows on its page what its Collector's exporter would send to its receiver", async () => {
    const { endpoint, headers } = read("collector.yaml").exporters["otlp_http/rewind"];
    expect(services[new URL(endpoint).hostname].command).to.include(new URL(endpoint).port);
    const running = [services.receiver, services.page].map(run);
    try {
      const addressOf = async ({ printed }) => new URL(/http:\S+/.exec((await printed("http:")).stdout)[0]);
      const [receiver, page] = await Promise.all(running.map(addressOf));
      const attributes = ["session.id", "gen_ai.request.model"].map((key) => ({
        key,
        value: { stringValue: "composed" },
      }));
      const authorization = headers.Authorization.replace(/\$\{env:(\w+)\}/, "the-$1");
      expect((await post(`${receiver}v1/traces`, jsonRequest({ attributes }), { authorization })).status).to.equal(200);
      const listed = await fetch(`${page.origin}/api/sessionTree`, {
        method: "POST",
        headers: { authorization: "Bearer the-PAGE_TOKEN", origin: page.origin, "content-type": "application/json" },
        body: "{}",
      });
      expect(await listed.text()).to.include('"id":"composed"');
    } finally {
      for (const { child } of running) child.kill();
    }
  });
});
