import FetchAdapter from "@pollyjs/adapter-fetch";
import pollyjs from "@pollyjs/core";
import FsPersister from "@pollyjs/persister-fs";

/** Polly.js with its defaults, but that it may not go live on replay. Gives the function that saves the recording. */
export function start(mode) {
  const polly = new pollyjs.Polly("bench", {
    mode,
    adapters: [FetchAdapter],
    persister: FsPersister,
    persisterOptions: { fs: { recordingsDir: "polly" } },
    recordIfMissing: false,
    logLevel: "silent",
  });
  return () => polly.stop();
}
