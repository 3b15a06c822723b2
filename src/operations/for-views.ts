/** The helpers from lower layers that a face needs to put a result into words. None does any I/O. */
export { placeholder } from "../../exporters/redaction/placeholder.js";
export { Redactor } from "../../exporters/redaction/redactor.js";
export { NO_RULES } from "../../exporters/redaction/rules.js";
export { STOP_REASONS } from "../explore/stop-reasons.js";
export { joinPhrases } from "../inspect/diff/join-phrases.js";
export { withDepths } from "../inspect/family.js";
export { atRow, describeRow, describeSteps } from "../inspect/row-id.js";
export { exitedBadly } from "../inspect/summary.js";
export { timelineRows } from "../inspect/timeline-rows.js";
export { describeBranch, describeTotals } from "../inspect/totals.js";
export { describeCall } from "../session/step.js";
export { readableBody } from "../session/step-content.js";
export { ENTROPY_KINDS, isModelCall, STEP_KINDS } from "../session/step-kinds.js";
export { describeArguments, describeResults } from "../session/step-values.js";
export { describeValue } from "../session/values/describe.js";
