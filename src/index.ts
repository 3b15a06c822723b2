export { IntegrityError, RewindError, type RewindErrorCode } from "../exporters/errors.js";
export { DriftError } from "./engine/drift.js";
export { wrapTool } from "./library/wrap-tool.js";
