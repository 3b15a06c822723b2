import "./library/capture-clients.js";
import { joinUpdateLog } from "./library/testing/update-log.js";

export { assertPromoted } from "./library/testing/assert-promoted.js";
export { type AssertReplayOptions, assertReplay } from "./library/testing/assert-replay.js";
export { type WithRecordingOptions, withRecording } from "./library/testing/with-recording.js";
export type { PromotedTest } from "./operations/promote/promoted-test.js";

joinUpdateLog();
