import path from "node:path";
import { ROOT } from "../support/cli.js";
import { HANG_MS } from "../support/hang.js";
import { endsWithOneSummary, recordsThenReplays } from "../support/test-runners.js";

const MOCHA = [path.join(ROOT, "node_modules/mocha/bin/mocha.js"), `--timeout=${HANG_MS}`];
const VITEST = [path.join(ROOT, "node_modules/vitest/vitest.mjs"), "run", `--testTimeout=${HANG_MS}`];

describe("withRecording [both Nodes]", () => {
  it("records once, then replays with no key and fails on drift, under mocha", () => recordsThenReplays(MOCHA));

  it("records once, then replays with no key and fails on drift, under Vitest", () =>
    recordsThenReplays(VITEST, 'import { it } from "vitest";'));

  it("ends an update with one summary under Vitest", () =>
    endsWithOneSummary(VITEST, "vitest", {
      "vitest.config.mjs": 'export default { test: { globalSetup: ["rewind-otel/register"] } };',
    }));
});
