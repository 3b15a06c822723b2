import { expect } from "chai";
import { rejection, request, setUp } from "../../support/library.js";

describe("resuming a search from the library", () => {
  it("needs the goal again, since a pattern in it was saved as text", async () => {
    const { rewind } = await setUp();
    await rewind.recordRun({ id: "parent" }, (ctx) => ctx.model.create(request("a")));
    const replay = await rewind.replay("parent");
    const actions = [{ id: "again" }];
    const { id } = await replay.search({ actions, goal: { regex: /./s }, budget: { maxRollouts: 1 } });

    const error = await rejection(replay.search({ actions, resume: id, budget: { maxRollouts: 2 } }));
    expect(error.message).to.include("needs a score function, or a goal");
  });
});
