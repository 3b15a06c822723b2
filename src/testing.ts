import { installFetch } from "./capture/fetch/install.js";
import { installNodeHttp } from "./capture/http/install.js";
import { joinUpdateLog } from "./capture/process/update-log.js";

export { assertPromoted } from "./cli/promote/assert-promoted.js";
export type { PromotedTest } from "./cli/promote/promoted-test.js";
export { type AssertReplayOptions, assertReplay } from "./library/testing/assert-replay.js";
export { type WithRecordingOptions, withRecording } from "./library/testing/with-recording.js";

// Now, so that a client which the test file makes before its first test is captured too.
installFetch();
installNodeHttp();
joinUpdateLog();
