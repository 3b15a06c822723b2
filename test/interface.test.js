import fs from "node:fs";
import { expect } from "chai";
import { declaredCommands } from "../.build/command-reference.js";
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

  it("gives a flag the same value, and the same choices, in every command", async () => {
    const forms = new Map();
    for (const { name, options } of await declaredCommands()) {
      for (const { long, flags, argChoices, parseArg } of options) {
        const form = { value: /<.*>/.test(flags), argChoices, parseArg: !argChoices && parseArg };
        expect(form, `${name} ${long}`).to.eql(forms.get(long) ?? form);
        forms.set(long, form);
      }
    }
  });
});
