import { expect } from "chai";
import { checkRules, mergeRules, NO_RULES, parseRules } from "../../../dist/exporters/redaction/rules.js";
import { withFlags } from "../../../dist/src/base/advice.js";

function refusalOf(pattern) {
  try {
    checkRules(mergeRules({ patterns: [pattern] }));
  } catch (error) {
    return error;
  }
}

describe("redaction rules", () => {
  it("merges without repeats", () => {
    expect(mergeRules({ keys: ["a"] }, undefined, { keys: ["a", "b"], env: ["E"] })).to.eql({
      patterns: [],
      keys: ["a", "b"],
      env: ["E"],
    });
  });

  it("keeps what is usable of stored rules", () => {
    for (const stored of [null, undefined, 7, "x", []]) expect(parseRules(stored)).to.eql(NO_RULES);
    expect(parseRules({ patterns: ["(", "a+", 1], keys: "k", env: ["E", ""] })).to.eql({
      patterns: ["a+"],
      keys: [],
      env: ["E"],
    });
  });

  it("accepts patterns that describe a secret", () => {
    for (const pattern of ["ACME-[0-9]{8}", "\\d{3}\\-\\d{4}", "\\p{Lu}{12}"])
      expect(refusalOf(pattern)).to.equal(undefined);
  });

  it("refuses invalid and empty-matching patterns", () => {
    expect(refusalOf("(").code).to.equal("BAD_INPUT");
    expect(withFlags(refusalOf("(").next)).to.contain("--redact");
    expect(refusalOf("\\d*").message).to.contain("empty string");
  });

  it("refuses a literal secret, escaped or anchored, without repeating it", () => {
    for (const pattern of ["hunter2", "hunter2\\.x", "^hunter2$", "\\bhunter2\\b"]) {
      expect(withFlags(refusalOf(pattern).next)).to.contain("--redact-env");
      expect(refusalOf(pattern).message).not.to.contain("hunter2");
    }
  });
});
