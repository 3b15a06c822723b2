import fs from "node:fs";
import { expect } from "chai";
import { FILE, pythonRules } from "../../../.build/python-rules.js";

describe("the Python package's redaction patterns", () => {
  it("are those of the engine", () => {
    expect(JSON.parse(fs.readFileSync(FILE, "utf8")), "Run: node .build/python-rules.js").to.eql(pythonRules());
  });
});
