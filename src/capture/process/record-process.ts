import { randomBytes } from "node:crypto";
import { messageOf } from "../../../exporters/errors.js";
import { SEGMENT_SUFFIX } from "../../../exporters/format/lines.js";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import type { StoredSpan } from "../../../exporters/span.js";
import { createSegment } from "../../../exporters/stores/session-folder.js";
import { privateTracer } from "../../engine/private-tracer.js";
import { Run } from "../../engine/run.js";
import { TrackRecorder } from "../../engine/track-recorder.js";
import type { Channel, Plan } from "../channel.js";
import type { ProcessRun } from "./attach.js";
import { INSIDE_TOOL, processIdentity } from "./identity.js";
import { tellUser } from "./tell-user.js";

/** Starts this process's segment. If that or any later write fails, the user is told and the agent runs on. */
export function recordProcess(plan: Plan & { mode: "record" }, channel: Channel): ProcessRun | undefined {
  const { session, folder, rules, plain } = plan;
  const redactor = new Redactor(rules);
  let failed = false;
  const onError = (error: unknown) => {
    if (failed) return;
    failed = true;
    const message = redactor.text(messageOf(error));
    tellUser(`warning: recording failed, so session "${session}" is incomplete. The agent runs on. (${message})`);
    channel.post({ type: "failed", message });
  };

  try {
    const name = `${Date.now().toString(36)}-${randomBytes(4).toString("hex")}${SEGMENT_SUFFIX}`;
    const segment = createSegment(folder, name, { session, role: "member", plain });
    const write = (span: StoredSpan) => {
      // The seal counts this segment's lines, so one more would make the session look altered.
      if (!channel.isOpen) throw new Error("this process outlived the recorded command");
      segment.write(span);
    };
    const identity = processIdentity(plan.root, redactor);
    const facts = { rules, process: identity, insideTool: identity.lineage.includes(INSIDE_TOOL) || undefined };
    const recorder = new TrackRecorder({ session, facts, onError, startSpan: privateTracer({ write }, onError) });
    const run = new Run({
      session,
      redactor,
      recorder,
      ambient: true,
      onWarning: (message) => tellUser(`warning: ${message}`),
    });
    const end = () => {
      run.end();
      if (!failed && channel.isOpen) recorder.safely(() => segment.seal());
    };
    return { run, end, onSignal: (signal) => recorder.noteEvent(`!${signal}`) };
  } catch (error) {
    onError(error);
    return undefined;
  }
}
