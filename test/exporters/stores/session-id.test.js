import { expect } from "chai";
import { newSessionId } from "../../../dist/exporters/stores/session-id.js";

describe("a new session's id", () => {
  it("does not repeat among hundreds of runs that begin in one second", () => {
    const now = new Date();
    const ids = Array.from({ length: 600 }, () => newSessionId(now));
    expect(new Set(ids).size).to.equal(ids.length);
  });
});
