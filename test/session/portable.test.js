import { expect } from "chai";
import { Redactor } from "../../dist/exporters/redaction/redactor.js";
import { redactedWords } from "../../dist/src/session/portable.js";

const stored = (...words) => redactedWords(words, new Redactor(undefined, {})).join(" ");

describe("a stored command line", () => {
  for (const flag of ["--openaikey", "--openaiKey", "--openai-key", "-key"]) {
    it(`hides a credential after ${flag}`, () => {
      expect(stored(flag, "abcDEF123ghiJKL456mno")).to.match(/^\S+ __REDACTED_\w+__$/);
      expect(stored(`${flag}=abcDEF123ghiJKL456mno`)).to.match(/^\S+=__REDACTED_\w+__$/);
    });
  }

  it("keeps a lookup key", () => {
    const words = ["--issuekey", "PROJ-1", "--cache-key", "abcDEF123ghiJKL456mno", "--sortkey=abcDEF123ghiJKL456mno"];
    expect(stored(...words)).to.equal(words.join(" "));
  });
});
