export type { BlameOptions, ForkOptions, ForkResult, SearchOptions } from "./replay.js";
