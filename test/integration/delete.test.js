import { expect } from "chai";
import { createRewind } from "rewind-otel";
import { FETCH_ASK, succeeded } from "../support/agent.js";
import { allText, project, rewind, start, startRewind, tempDir } from "../support/cli.js";
import { startProvider } from "../support/servers.js";
import { tracedApp } from "../support/tracing-app.js";
import { useMinio } from "./support/minio.js";
import { inTerminal } from "./support/terminal.js";

const FILES = {
  "agent.mjs": `${FETCH_ASK} export const handle = (text) => ask(text);`,
  "server.mjs": `import { BatchSpanProcessor } from "@opentelemetry/sdk-trace-node";
    import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
    ${tracedApp({ processors: "globalThis.batches = new BatchSpanProcessor(new OTLPTraceExporter())", instrumented: false })}
    import { withSession } from "rewind-otel"; import { handle } from "./agent.mjs";
    for (const turn of [1, 2]) {
      for (let user = 0; user < process.env.USERS; user++)
        await withSession("c" + user, { input: "turn " + turn + " of user-" + user + ".", tags: { "user.id": user } }, handle);
      await batches.forceFlush();
    }`,
};

describe("erasing a customer", () => {
  const s3 = useMinio();

  async function received(store, USERS, provider) {
    const place = { cwd: project(FILES), env: { ...provider.env, ...s3.env, REWIND_STORE: store } };
    const collect = startRewind(["collect", "--port", "0", "--json"], place);
    const { url } = JSON.parse((await collect.printed("\n")).stdout);
    const env = { ...provider.env, USERS, OTEL_EXPORTER_OTLP_ENDPOINT: url };
    const served = await start(process.execPath, ["server.mjs"], { ...place, env }).done;
    collect.child.kill();
    await collect.done;
    succeeded(served);
    return place;
  }

  const STORES = { "a folder": [tempDir, allText], MinIO: [() => s3.newStore(), (store) => s3.textOf(store)] };
  for (const [name, [newStore, textOf]] of Object.entries(STORES)) {
    it(`leaves no byte of theirs among 200 received conversations on ${name}, and the others replay`, async () => {
      const [store, provider] = [newStore(), await startProvider(() => "Noted.")];
      const place = await received(store, 200, provider);
      const handler = ["--handler", "agent.mjs#handle"];
      succeeded(
        await rewind(
          ["search", "c42", "--step", "0", "--candidate", "a::Be brief.", "--goal-contains", "Noted", ...handler],
          place,
        ),
      );
      succeeded(await rewind(["list"], place));
      expect(await textOf(store))
        .to.include("user-42.")
        .and.include("rewind-otel");

      expect(succeeded(await rewind(["delete", "--where", "user.id=42"], place))).to.match(
        /a fork of c42.*Deleted \d+ sessions and 1 result/s,
      );
      expect(await textOf(store)).not.to.match(/user-42\b|\bc42\b/);
      const library = createRewind({ store });
      const left = await library.listSessionSummaries();
      expect(left.filter(({ fidelity }) => fidelity === "exact")).to.have.length(199);
      const requests = provider.requests.length;
      const ask = async (content) => {
        const body = JSON.stringify({ model: "gpt-4o-mini", messages: [{ role: "user", content }] });
        return (await (await fetch(`${provider.url}/v1/chat/completions`, { method: "POST", body })).json()).choices[0]
          .message.content;
      };
      for (const { id } of left) {
        expect((await library.verify(id)).ok).to.equal(true);
        expect(await library.replayRun(id, ({ input }) => ask(input))).to.equal("Noted.");
      }
      expect(provider.requests).to.have.length(requests);
    });
  }

  it("asks first on a terminal", async () => {
    const store = tempDir();
    const place = await received(store, 2, await startProvider());
    for (const [key, verdict] of [
      ["n", "Nothing was deleted"],
      ["y", "Deleted 1 session"],
    ]) {
      expect(allText(store)).to.include("user-1.");
      const terminal = inTerminal(["delete", "c1"], place);
      await terminal.answer("[y/N]", key, "Enter");
      await terminal.shows(verdict);
    }
    expect(allText(store)).not.to.include("user-1.");
  });
});
