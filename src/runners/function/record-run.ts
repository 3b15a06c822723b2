import { Redactor } from "../../../exporters/redaction/redactor.js";
import { messageOf } from "../../base/errors.js";
import { currentScope, processScope } from "../../engine/scope.js";
import type { Facts } from "../../session/facts.js";
import { NewSession, type NewSessionOptions } from "../new-session.js";
import { openTrackFile } from "../track-file.js";
import { type TurnStart, turnFacts } from "../turns.js";
import { runLocally, type Settled, unwrap } from "./local-run.js";
import type { RunSettings, Work } from "./work.js";

export interface RecordedRun<Result> {
  id: string;
  /** The session's folder, or its `s3://` address. */
  path: string;
  result: Result;
}

/** Runs `work` live and saves a session, also when it throws. */
export async function recordRun(
  options: NewSessionOptions & TurnStart,
  work: Work,
  settings: RunSettings,
  sessionFacts: Facts = {},
): Promise<RecordedRun<unknown>> {
  // Under the command line the whole process is one run already, and a run of its own would go live in a replay.
  const outer = processScope();
  if (outer)
    return {
      id: outer.run.session,
      path: outer.run.location,
      result: await work(currentScope() ?? outer, options.input),
    };

  const { rules, serializers, apis, entropy } = settings;
  const redactor = new Redactor(rules);
  const session = await NewSession.start(options, { rules, ...sessionFacts });
  const { session: id, folder } = session.target;
  const facts = { ...turnFacts(options, redactor, serializers), entropy };
  const file = openTrackFile(session.target, {
    facts,
    redactor,
    onFailure: (message) => session.failures.push(message),
  });

  const parts = { session: id, redactor, serializers, apis, recorder: file.recorder, entropy: entropy };
  const { run, settled } = await runLocally(parts, (scope) => work(scope, options.input));
  run.end();
  file.seal();
  session.finish(endFacts(settled, redactor));
  const path = (await session.upload())?.location ?? folder;
  return { id, path, result: unwrap(settled) };
}

/** A function that threw is a run that failed, as a process with a bad exit code is. */
function endFacts(settled: Settled<unknown>, redactor: Redactor): Facts {
  if ("value" in settled) return { exit: { code: 0, signal: null } };
  return { exit: { code: 1, signal: null }, thrown: redactor.text(messageOf(settled.error)) };
}
