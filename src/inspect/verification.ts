import { describeDamage, type Integrity } from "../../exporters/format/session-reader.js";
import type { Session } from "../session/session.js";

/** `segment`, `line` and `reason` are there when the state is `altered`. */
export type Verification = Integrity & { id: string; ok: boolean; segments: number; steps: number; message: string };

const EXPLANATIONS = {
  intact: "Every line matches its hash, and the seal is in place.",
  "open-ended": "Every line matches its hash. Its writer cannot know when a run ends, so it has no seal.",
  unsealed: "The run was killed, is still going, or its last lines are gone. Every whole line matches its hash.",
};

export function verifySession({ id, integrity, files, steps }: Session): Verification {
  const ok = integrity.state === "intact" || integrity.state === "open-ended";
  const finding = integrity.state === "altered" ? `${describeDamage(integrity)}.` : EXPLANATIONS[integrity.state];
  const message = files.lone ? `${finding} Only this one segment was checked.` : finding;
  const verified = steps.filter(({ span }) => !span.unverified);
  return { id, ok, ...integrity, segments: files.segments.length, steps: verified.length, message };
}
