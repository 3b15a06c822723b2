import http from "node:http";
import { createRequire } from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "chai";
import { rewind } from "../support/cli.js";
import { listening } from "../support/servers.js";
import { useBrowser } from "../support/ui/browser.js";
import { startUiCommand } from "../support/ui/command.js";
import { INSTALL_TIMEOUT_MS } from "./support/corpus.js";
import { productionPackages, productionProject } from "./support/packages.js";

const FILES = {
  "src/lib/calc.js": "one\n",
  "src/notes.md": "Read me\n",
  "agent.mjs": `import { execSync } from "node:child_process"; import fs from "node:fs";
    import Database from "libsql"; import WebSocket from "ws";
    fs.readFileSync("src/notes.md");
    for (const word of ["two", "three"]) execSync("echo " + word + " > src/lib/calc.js; echo made > out.txt; echo wrote " + word);
    const db = new Database(process.env.DB_FILE);
    db.prepare("select 1 as id, '<b>Ann</b>' as name, ? as city union all select 2, 'Bob', null").all("Oslo");
    const socket = new WebSocket(process.env.WS);
    socket.on("open", () => socket.send(JSON.stringify({ type: "ask" })));
    socket.on("message", () => socket.close(1000, "done"));`,
};

describe("commands, files, queries and frames, served and in a report", function () {
  this.timeout(INSTALL_TIMEOUT_MS);
  const { open } = useBrowser();
  let ui, addresses;

  before(async () => {
    const { WebSocketServer } = createRequire(`${await productionPackages()}/`)("ws");
    const server = http.createServer();
    new WebSocketServer({ server }).on("connection", (socket) => socket.on("message", () => socket.send("pong <i>")));
    const cwd = await productionProject(FILES);
    const env = { WS: `ws://127.0.0.1:${await listening(server)}`, DB_FILE: path.join(cwd, "../notes.db") };
    const { code, stderr } = await rewind(["record", "--id", "run", "--", "node", "agent.mjs"], { cwd, env });
    expect(code, stderr).to.equal(0);
    await rewind(["report", "run", "--out", "out"], { cwd });
    ui = await startUiCommand(cwd);
    addresses = [ui.at("sessions/run"), pathToFileURL(path.join(cwd, "out/index.html")).href];
  });
  after(() => ui.stop());

  const cellsOf = async (table) => {
    await table.waitFor();
    return (await table.getByRole("row").allInnerTexts()).map((row) => row.trim().split(/\s*\t\s*/));
  };

  it("shows a command's output, and the run's changes as diffs beside a tree", async () => {
    for (const address of addresses) {
      const page = await open(address);
      await page.locator(".step .card", { hasText: "Stdout" }).getByText("wrote two").waitFor();
      await page.getByRole("link", { name: "Files", exact: true }).click();
      const tree = page.getByLabel("The workspace's files");
      const read = address === addresses[0] ? ["notes.md read"] : [];
      await tree.waitFor();
      const names = (await tree.getByRole("button").allInnerTexts()).map((name) => name.replace("\n", " "));
      expect(names).to.eql(["out.txt +1 -0", "src/", "lib/", "calc.js +1 -1", ...read]);
      await tree.getByText("lib/").click();
      expect((await page.locator(".files :is(del, ins)").allInnerTexts()).map((line) => line.trim())).to.eql([
        "-one",
        "+three",
      ]);
      await page.getByRole("link", { name: "step 1" }).click();
      await page.getByRole("link", { name: "1 changed file" }).click();
      expect(await page.locator(".step del").innerText()).to.include("-two");
    }
  });

  it("shows a query's rows, and a connection's frames", async () => {
    for (const address of addresses) {
      const page = await open(address);
      await page.locator('.row[data-kind="db"]', { hasText: "SELECT" }).click();
      const rows = [
        ["id", "name", "city"],
        ["1", "<b>Ann</b>", "Oslo"],
        ["2", "Bob", "null"],
      ];
      expect(await cellsOf(page.getByLabel("Rows", { exact: true }))).to.eql(rows);
      await page.locator(".row", { hasText: "pong" }).click();
      const frames = (await cellsOf(page.getByLabel("Frames"))).map((cells) => cells.slice(2).join(" "));
      expect(frames.slice(2, 6)).to.eql([
        "↓ Received Handshake: 101 Switching Protocols",
        '↑ Sent {"type":"ask"}',
        "↓ Received pong <i>",
        "↑ Sent Close 1000 done",
      ]);
    }
  });
});
