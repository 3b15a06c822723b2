import { Attr } from "../../exporters/attributes.js";
import { SEGMENT_SUFFIX } from "../../exporters/format/lines.js";
import type { SegmentWriter } from "../../exporters/format/segment-writer.js";
import type { Redactor } from "../../exporters/redaction/redactor.js";
import type { StoredSpan } from "../../exporters/span.js";
import { createSegment } from "../../exporters/stores/session-folder.js";
import { messageOf, systemCodeOf } from "../base/errors.js";
import { thisProcess } from "../base/processes.js";
import { tellUser } from "../base/tell-user.js";
import { privateTracer } from "../engine/private-tracer.js";
import { TrackRecorder } from "../engine/track-recorder.js";
import type { Facts } from "../session/facts.js";

/** A session that is being written. */
export interface RecordTarget {
  session: string;
  folder: string;
  plain: boolean;
  store?: string;
}

export interface TrackFileOptions {
  facts: Facts;
  redactor: Redactor;
  /** Told of the first failure. The user has been told already. */
  onFailure(message: string): void;
  /** Given each model call that could not be written, less its request. */
  onUnstored?(span: StoredSpan): void;
  /** For copies of calls that were made outside any run. */
  outsideRun?: boolean;
  /** False once the session has been sealed. Default: it waits for this track. */
  isOpen?(): boolean;
}

/** One track in a segment of its own. If starting it or any later write fails, the user is told and the agent runs on. */
export function openTrackFile(
  target: RecordTarget,
  { facts, redactor, onFailure, onUnstored, outsideRun, isOpen = () => true }: TrackFileOptions,
): { recorder?: TrackRecorder; seal(): void; failure(): string | undefined } {
  const { session } = target;
  let failed = false;
  let unwritable: string | undefined;
  const failure = () => unwritable;
  const onError = (error: unknown) => {
    if (failed) return;
    failed = true;
    const message = redactor.text(messageOf(error));
    const fate = onUnstored && unwritable ? "" : " The agent runs on.";
    tellUser(`warning: recording failed, so session "${session}" is incomplete.${fate} (${message})`);
    onFailure(message);
  };

  try {
    const segment = createNumberedSegment(target);
    const write = (span: StoredSpan) => {
      // The seal counts this segment's lines, so one more would make the session look altered.
      if (!isOpen()) throw new Error("this process outlived the recorded command, or its temporary files");
      try {
        // A line that was cut short would make all after it look altered.
        if (unwritable === undefined) return segment.write(span);
      } catch (error) {
        if (systemCodeOf(error) === undefined) throw error;
        unwritable = messageOf(error);
        onError(error);
      }
      const { [Attr.requestBody]: _, [Attr.originalBody]: __, ...attributes } = span.attributes;
      if (Attr.api in attributes) onUnstored?.({ ...span, attributes });
    };
    const startSpan = privateTracer({ write }, onError);
    const recorder = new TrackRecorder({
      session,
      facts: { ...facts, writer: thisProcess() },
      onError,
      startSpan,
      outsideRun,
    });
    return { recorder, failure, seal: () => void (failed || !isOpen() || recorder.safely(() => segment.seal())) };
  } catch (error) {
    unwritable = messageOf(error);
    onError(error);
    return { failure, seal: () => {} };
  }
}

/** Numbered, so that a fixture that is recorded again keeps its file names. */
function createNumberedSegment({ session, folder, plain }: RecordTarget): SegmentWriter {
  for (let number = 0; ; number++) {
    try {
      return createSegment(folder, `${number}${SEGMENT_SUFFIX}`, { session, role: "member", plain });
    } catch (error) {
      if (systemCodeOf(error) !== "EEXIST") throw error;
    }
  }
}
