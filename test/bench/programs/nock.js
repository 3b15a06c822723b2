import nock from "nock";

/** nock's own record and replay, Nock Back. Gives the function that saves the recording. */
export async function start(mode) {
  nock.back.fixtures = "nock";
  nock.back.setMode(mode === "record" ? "record" : "lockdown");
  const { nockDone } = await nock.back("bench.json");
  return nockDone;
}
