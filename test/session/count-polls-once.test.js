import { expect } from "chai";
import { countedUsage } from "./polled-steps.js";

describe("countPollsOnce", () => {
  const spent = { inputTokens: 15, outputTokens: 9 };
  const none = { inputTokens: 0, outputTokens: 0 };
  const call = (method, id, usage = {}) => ({ method, response: { id, usage } });

  it("counts a background response at the first poll that reports it", () => {
    const calls = [call("POST", "a"), call("GET", "a"), call("GET", "a", spent), call("GET", "a", spent)];
    expect(countedUsage(calls)).to.eql([none, none, spent, none]);
  });

  it("does not count the fetching of a response that is counted already, or was made elsewhere", () => {
    expect(countedUsage([call("POST", "a", spent), call("GET", "a", spent), call("GET", "b", spent)])).to.eql([
      spent,
      none,
      none,
    ]);
  });

  it("counts every POST, since some servers repeat their ids", () => {
    expect(countedUsage([call("POST", "a", spent), call("POST", "a", spent)])).to.eql([spent, spent]);
  });
});
