/** The engine behind `@pytest.mark.rewind`. Python runs one test at a time, as the work of `withRecording`. */
import * as z from "zod";
import { withFlags } from "../../base/advice.js";
import { assertConfig } from "../../base/assertions.js";
import { RewindError } from "../../base/errors.js";
import type { Handlers, Message, Reply, Request } from "../../boundaries/python/remote-call.js";
import { DriftError } from "../../engine/drift.js";
import { currentPort, type Port } from "../../engine/port.js";
import { currentScope } from "../../engine/scope.js";
import { PythonServer } from "../../runners/python/server.js";
import { explainRewindError, withReport } from "../explain-error.js";
import { newCallError, updateAdvice } from "./update-fixture.js";
import { runRecorded } from "./with-recording.js";

/** The folder above `tmp_path`, which is new in each run of pytest. */
const BASE_TEMP = String.raw`pytest-of-[^/]+/pytest-\d+(/popen-gw\d+)?`;
const texts = z.array(z.string()).optional();
const OPTIONS = z.strictObject({
  ignore: z.union([texts, z.strictObject({ paths: texts, patterns: texts, headers: texts })]).optional(),
  redact: z.strictObject({ patterns: texts, keys: texts, env: texts, presets: texts }).optional(),
  entropy: z.boolean().optional(),
  allow_hosts: texts,
  ignore_hosts: texts,
  run_effects: z.boolean().optional(),
});

/** `fd` is listening already. It ends when pytest has gone, and a recording that was under way has been thrown away. */
export async function serveMarkedTests(fd: number): Promise<void> {
  let running: Promise<unknown> | undefined;
  let end = () => {};
  const ended = new Promise<never>((_, reject) => (end = reject));
  const server = new PythonServer(fd, end);
  Object.assign(server.handlers, {
    test(message, request) {
      running = runTest(message, request, ended);
      return running.then(
        () => ({}),
        (error) => ({ report: failureText(error) }),
      );
    },
    set({ name, value }, { port }) {
      process.env[name] = value;
      // The test may take it back before its next call.
      port.redactor.refreshEnv();
      return {};
    },
    drift: () => ({ report: driftSoFar() }),
  } satisfies Handlers);
  await ended.catch(() => running).catch(() => {});
}

async function runTest(message: Message, { call, nameScope }: Request, ended: Promise<never>) {
  const { name, store, options, env, cwd } = message;
  process.chdir(cwd);
  for (const variable of Object.keys(process.env)) if (!(variable in env)) delete process.env[variable];
  Object.assign(process.env, env);
  let hasRun = false;
  const work = (): Promise<Reply> => {
    assertConfig(!hasRun, `The recording of "${name}" has several turns, and a test is one.`);
    hasRun = true;
    const placeholders = Object.entries(process.env).filter(([variable, value]) => env[variable] !== value);
    return Promise.race([call.need({ ...nameScope(currentPort() as Port), placeholders }), ended]);
  };
  await runRecorded(name, work, { ...optionsOf(options), store }, { outlastsDrift: true });
}

function optionsOf(given: unknown) {
  const { data, error } = OPTIONS.safeParse(given);
  if (error) throw new RewindError("BAD_INPUT", `The mark "rewind" has a bad option.\n${z.prettifyError(error)}`);
  const { allow_hosts: allowHosts, ignore_hosts: ignoreHosts, run_effects: runEffects, ...rest } = data;
  const rules = Array.isArray(rest.ignore) ? { paths: rest.ignore, patterns: [] } : rest.ignore;
  const ignore = { ...rules, patterns: [...(rules?.patterns ?? []), BASE_TEMP] };
  return { ...rest, ignore, allowHosts, ignoreHosts, runEffects };
}

/** pytest reports on a test before its fixtures end, and so before the run has a verdict. */
function driftSoFar(): string | undefined {
  const run = currentScope()?.run;
  const drift = run?.drift?.drift;
  if (!drift) return undefined;
  if (drift.reason === "toolMiss") return failureText(newCallError(drift.actual));
  const error = Object.assign(new DriftError(drift), { selector: run.options.from?.location });
  return failureText(withReport(error, updateAdvice()));
}

/** All that pytest is to show. The testing functions have made a drift's message the whole report already. */
export function failureText(error: unknown): string {
  return withFlags(error instanceof DriftError ? error.message : explainRewindError(error));
}
