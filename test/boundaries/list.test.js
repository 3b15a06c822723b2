import { expect } from "chai";
import { LEVELS } from "../../dist/src/boundaries/boundary.js";
import { BOUNDARIES, installBoundaries } from "../../dist/src/boundaries/list.js";

describe("the list of boundaries", () => {
  it("is sorted by level, so that its order holds however the levels are installed", () => {
    const ranks = BOUNDARIES.map(({ level }) => LEVELS.indexOf(level));
    expect(ranks).to.deep.equal(ranks.toSorted((a, b) => b - a));
  });

  it("applies the patches of one key in list order, once, and only up to the level asked for", () => {
    const target = { call: (seen) => seen };
    const marking = (name, level) => ({
      name,
      level,
      install: (host) => host.patch(target, "call", (call) => (seen) => call([...seen, name])),
    });
    BOUNDARIES.unshift(marking("too early", "run"), marking("first", "always"), marking("second", "always"));
    installBoundaries("always");
    installBoundaries("always");
    BOUNDARIES.splice(0, 3);
    expect(target.call([])).to.deep.equal(["first", "second"]);
  });
});
