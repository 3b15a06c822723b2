export { ConfigurationError, IntegrityError, RewindError, type RewindErrorCode } from "../exporters/errors.js";
export { DriftError } from "./engine/drift.js";
export type { SinkOptions } from "./library/inbox-sink.js";
export { type InstrumentationOptions, RewindInstrumentation } from "./library/instrumentation.js";
export type { RedactOption } from "./library/redact-option.js";
export { RewindFileExporter, RewindSpanProcessor } from "./library/span-processor.js";
export { wrapTool } from "./library/wrap-tool.js";
