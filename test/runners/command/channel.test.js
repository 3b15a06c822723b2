import fs from "node:fs";
import { pathToFileURL } from "node:url";
import { expect } from "chai";
import { Channel } from "../../../dist/src/runners/command/channel.js";
import { ROOT, start } from "../../support/cli.js";

/** Writes to each folder that it is told of, until that is gone. */
const LATECOMER = `
import { existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { Channel } from "${pathToFileURL(ROOT)}/dist/src/runners/command/channel.js";
for await (const folder of createInterface({ input: process.stdin })) {
  const channel = new Channel(folder);
  for (let count = 0; existsSync(folder) && count < 2000; count++) {
    channel.claim(String(count));
    channel.post({ type: "started", pid: 1 });
    if (count === 5) console.log(folder);
  }
}`;

describe("the launcher's channel", () => {
  it("closes, and stays closed, while a process that started late writes to it", async () => {
    const writer = start(process.execPath, ["--input-type=module", "--eval", LATECOMER], { input: null });
    try {
      for (let round = 0; round < 40; round++) {
        const channel = Channel.create();
        writer.child.stdin.write(`${channel.folder}\n`);
        await writer.printed(channel.folder);
        channel.close();
        expect([channel.isOpen, fs.existsSync(channel.folder)]).to.eql([false, false]);
      }
    } finally {
      writer.child.kill();
    }
  });
});
