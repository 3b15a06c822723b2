import { openStore } from "../../exporters/stores/open-store.js";
import { assertConfig } from "../base/assertions.js";
import { installOnce, processScope } from "../engine/scope.js";
import { shareRules } from "../runners/nested-rules.js";
import { recordThisProcess } from "../runners/preload/standalone.js";
import { type RedactOption, rulesOf } from "./run-options.js";

export interface StartRecordingOptions {
  /** Default: the date and time. */
  id?: string;
  /** Default: `$REWIND_STORE`, else `.rewind`. */
  store?: string;
  redact?: RedactOption;
  plain?: boolean;
}

export interface ProcessRecording {
  id: string;
  path: string;
  /** Seals the session now. Otherwise that happens when the process exits. */
  stop(): void;
}

/**
 * Records the rest of this process, as `rewind-otel record` would. Under `record` or `replay` it does nothing, so the
 * same program can be replayed as it is.
 */
export function startRecording({ id, store, redact, plain }: StartRecordingOptions = {}): ProcessRecording {
  const rules = rulesOf(redact);
  const running = processScope()?.run;
  shareRules(rules, running);
  if (running) return { id: running.session, path: running.location, stop() {} };

  let recording: ProcessRecording | undefined;
  const options = { store: openStore(store), id, plain };
  installOnce("process", () => {
    const { id, stop } = recordThisProcess(options, rules);
    recording = { id, path: options.store.locationOf(id), stop };
  });
  assertConfig(recording, "A process can be recorded only once.", "Use recordRun for several runs in one process.");
  return recording;
}
