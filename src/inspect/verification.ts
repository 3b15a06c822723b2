import { describeDamage, type Integrity } from "../../exporters/format/session-reader.js";
import type { Session } from "../session/session.js";

/** `segment`, `line` and `reason` are there when the state is `altered`. */
export type Verification = Integrity & { id: string; ok: boolean; segments: number; steps: number; message: string };

export function verifySession({ id, integrity, files, steps }: Session): Verification {
  const ok = integrity.state === "intact" || integrity.state === "open-ended";
  const scope = files.lone ? " Only this one segment was checked." : "";
  const message = explain(integrity) + scope;
  return { id, ok, ...integrity, segments: files.segments.length, steps: steps.length, message };
}

function explain(integrity: Integrity): string {
  switch (integrity.state) {
    case "intact":
      return "Every line matches its hash, and the seal is in place.";
    case "open-ended":
      return "Every line matches its hash. Its writer cannot know when a run ends, so it has no seal.";
    case "unsealed":
      return "The run was killed, is still going, or its last lines are gone. Every whole line matches its hash.";
    case "altered":
      return `${describeDamage(integrity)}.`;
  }
}
