export { type AdapterReplayOptions, replayWithAdapters } from "../../library/explicit/replay-with-adapters.js";
export type { AdapterReplay } from "./check-session.js";
