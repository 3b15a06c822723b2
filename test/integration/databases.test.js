import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { openStore } from "../../dist/exporters/stores/open-store.js";
import { openSession } from "../../dist/src/catalog/locate.js";
import { rowView } from "../../dist/src/inspect/page/step-view.js";
import { FETCH_ASK, succeeded } from "../support/agent.js";
import { allText, rewindInProcess, rewindJson, start } from "../support/cli.js";
import { startProvider } from "../support/servers.js";
import { INSTALL_TIMEOUT_MS } from "./support/corpus.js";
import { DRIVERS } from "./support/database-drivers.js";
import { PASSWORD } from "./support/database-servers.js";
import { productionProject } from "./support/packages.js";

const FILES = {
  "agent.mjs": `import * as db from "./db.mjs"; ${FETCH_ASK}
    const show = (value) => console.dir(value, { depth: 9 });
    show(await db.add("first"));
    show(await db.rows());
    show(await db.conflict());
    const answer = await ask("What shall I note?");
    await (async () => db.inTransaction("dropped " + answer, false))().catch(({ message }) => show(message));
    await db.inTransaction("kept " + answer, true);
    await db.close();`,
  "notes.mjs": `import * as db from "./db.mjs"; console.log(JSON.stringify((await db.notes()).sort())); await db.close();`,
  "handler.mjs": `import * as db from "./db.mjs"; ${FETCH_ASK}
    export async function handle(text) {
      const added = await db.add(text);
      await db.inTransaction(await ask(text + " at " + Date.now()), true);
      return added;
    }`,
  "server.mjs": `import { withSession } from "rewind-otel";
    import { close } from "./db.mjs";
    import { handle } from "./handler.mjs";
    const converse = async (id) => { for (const turn of [1, 2]) await withSession(id, { input: id + " turn " + turn }, handle); };
    await Promise.all(["ann", "bob", "cy", "di", "ed", "flo"].map(converse));
    await close();`,
  "library.mjs": `import { withRecording } from "rewind-otel/testing";
    import { close } from "./db.mjs";
    import { handle } from "./handler.mjs";
    console.log(await withRecording("note", () => handle("from a test")));
    await close();`,
};
const AGENT = ["--", "node", "agent.mjs"];

for (const [name, driver] of Object.entries(DRIVERS)) {
  describe(`the database driver ${name}`, function () {
    this.timeout(INSTALL_TIMEOUT_MS);
    let cwd, server, address, recorded;
    const withServer = (provider) => ({ ...provider?.env, ...address, DB_PASSWORD: PASSWORD });
    const node = (file, env) => start(process.execPath, [file], { cwd, env }).done;
    const cli = (args, env) => rewindInProcess(args, { cwd, env });
    const notes = async () => JSON.parse((await node("notes.mjs", withServer())).stdout);

    before(async () => {
      cwd = await productionProject({ ...FILES, "db.mjs": driver.source });
      const [imported, alias] = driver.installedAs ?? [];
      if (alias) fs.cpSync(`${cwd}/../node_modules/${alias}`, `${cwd}/node_modules/${imported}`, { recursive: true });
      server = await driver.start?.();
      address = { DB_PORT: String(server?.port), NODE_NO_WARNINGS: "1" };
      recorded = await cli(["record", "--id", "s", ...AGENT], withServer(await startProvider()));
    });
    after(() => server?.stop());

    it("is recorded whole, changes nothing for the app, and stores no password", async () => {
      expect(succeeded(recorded)).to.match(/^1\n[\s\S]*\[\s+true,[\s\S]*'undone'\n$/);
      expect(recorded.stderr).not.to.include("warning");
      expect((await notes()).map((text) => text.split(" ")[0])).to.eql(["first", "kept"]);
      const { fidelity, steps } = await rewindJson(["inspect", "s"], { cwd });
      expect([fidelity, [...new Set(steps.map(({ kind }) => kind))]]).to.eql(["exact", ["db", "model"]]);
      expect(allText(path.join(cwd, ".rewind"))).not.to.include(PASSWORD);
    });

    it("gives the web page its rows as a table", async () => {
      await cli(["record", "--id", "notes", "--", "node", "notes.mjs"], withServer());
      const session = await openSession("notes", openStore(path.join(cwd, ".rewind")));
      const views = await Promise.all(session.steps.map(async (step) => (await rowView(step, session)).step));
      const { query } = views.find(({ values }) => values.results.join().includes("first"));
      const [{ rows, columns }, ...others] = query.tables;
      expect([columns, others]).to.eql([[/redis|mongo/.test(name) ? "value" : "text"], []]);
      expect(String(rows.sort())).to.match(/^\W*first\W+kept /);
    });

    it("replays the same rows beside the real database, and writes nothing twice", async () => {
      const before = await notes();
      expect(succeeded(await cli(["replay", "s", ...AGENT], withServer()))).to.equal(recorded.stdout);
      expect(await notes()).to.eql(before);
    });

    it("follows the policy for a fork's new statements, and keeps them in their transactions", async () => {
      const before = await notes();
      const fork = (...flags) => cli(["fork", "s", "--response", "new", ...flags, ...AGENT], withServer());
      const stopped = await fork();
      expect([stopped.code, stopped.stderr]).to.satisfy(([code, said]) => code === 3 && /stopped at db/.test(said));
      succeeded(await fork("--tool-miss", "stub"));
      expect(await notes()).to.eql(before);

      succeeded(await fork("--tool-miss", "live", "--id", "live"));
      // A fork has its own copy of a file.
      expect(await notes()).to.eql(server ? [...before, "kept new"].sort() : before);
      const { steps } = await rewindJson(["inspect", "live"], { cwd });
      expect(steps.filter(({ provenance }) => provenance === "live").map(({ error }) => error)).to.include(null);
      expect(steps.filter(({ provenance, error }) => provenance === "live" && error)).to.eql([]);
    });

    it("keeps each of a server's conversations to its own statements, on a pool that they share", async () => {
      expect(await node("server.mjs", withServer(await startProvider()))).to.include({ code: 0, stderr: "" });
      const before = await notes();
      for (const id of ["ann", "flo"]) {
        expect(succeeded(await cli(["replay", id, "--handler", "handler.mjs#handle"], withServer()))).to.equal(
          "1\n1\n",
        );
        const { steps, fidelity } = await rewindJson(["inspect", id], { cwd });
        expect([fidelity, ...new Set(JSON.stringify(steps).match(/\w+(?= turn)/g))]).to.eql(["exact", id]);
      }
      expect(await notes()).to.eql(before);
    });

    it("is served in a test that shares its connections with the code around it", async () => {
      succeeded(await node("library.mjs", withServer(await startProvider())));
      const before = await notes();
      expect(succeeded(await node("library.mjs", { ...withServer(), CI: "1" }))).to.equal("1\n");
      expect(await notes()).to.eql(before);
    });

    it("replays with no server, no password and no file", async () => {
      await server?.stop();
      const files = () => fs.readdirSync(cwd).filter((file) => file.startsWith("app.db"));
      for (const file of files()) fs.rmSync(path.join(cwd, file));
      expect(succeeded(await cli(["replay", "s", ...AGENT], { NODE_NO_WARNINGS: "1" }))).to.equal(recorded.stdout);
      const turns = await cli(["replay", "di", "--handler", "handler.mjs#handle"], address);
      expect([succeeded(turns), files()]).to.eql(["1\n1\n", []]);
    });
  });
}
