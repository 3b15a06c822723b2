import fs from "node:fs";
import { expect } from "chai";
import { classMethods, commandFlags, EXPORTS } from "./support/public-interface.js";

// Every name in this file is a promise to users. Add new ones to it, and never take one out.
const promised = JSON.parse(fs.readFileSync(new URL("fixtures/interface.json", import.meta.url), "utf8"));

const asWords = (lists) => Object.fromEntries(Object.entries(lists).map(([name, list]) => [name, list.join(" ")]));

describe("the public interface", () => {
  it("has the promised entry points", () => {
    const { exports, bin } = JSON.parse(fs.readFileSync(new URL("../package.json", import.meta.url), "utf8"));
    expect([...Object.keys(exports), ...Object.keys(bin)]).to.deep.equal(promised.entryPoints);
  });

  it("has the promised exports, and no others", () => expect(asWords(EXPORTS)).to.deep.equal(promised.exports));

  it("has the promised methods, and no others", () => expect(asWords(classMethods())).to.deep.equal(promised.methods));

  it("has the promised commands and flags, and no others", async () => {
    expect(asWords(await commandFlags())).to.deep.equal(promised.commands);
  });
});
