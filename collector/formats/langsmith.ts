import { asLabel, asObject, asObjects, type JsonObject } from "../../src/base/json.js";
import { attributeText, type FileFormat, metadataAttributes, nanosOf, type SavedSpan } from "./format.js";

/** A run as the API, an SDK or the command line gives it, with any runs that are nested in it. */
export const langSmith: FileFormat = {
  name: "LangSmith runs",
  claims: ({ run_type }) => typeof run_type === "string",
  spans: (run) => spansOf(run),
};

function spansOf(run: JsonObject, parent?: SavedSpan): SavedSpan[] {
  const id = run.id ?? run.run_id;
  const ancestors = Array.isArray(run.parent_run_ids) ? run.parent_run_ids : [];
  const parentSpanId = run.parent_run_id ?? ancestors.at(-1) ?? parent?.spanId;
  const span: SavedSpan = {
    // A trace has the id of its root run.
    traceId: run.trace_id ?? parent?.traceId ?? ancestors[0] ?? (parentSpanId ? undefined : id),
    spanId: id,
    parentSpanId,
    name: run.name,
    start: nanosOf(run.start_time),
    end: nanosOf(run.end_time),
    error: asLabel(run.error) ?? (/^error$/i.test(String(run.status)) ? "" : undefined),
    attributes: attributesOf(run),
    scope: { name: "langsmith" },
  };
  return [span, ...asObjects(run.child_runs).flatMap((child) => spansOf(child, span))];
}

function attributesOf(run: JsonObject): JsonObject {
  const kind = asLabel(run.run_type)?.toLowerCase();
  const extra = asObject(run.extra);
  const { model, tools } = asObject(extra.invocation_params);
  const own = asObject(extra.metadata ?? run.metadata ?? run.custom_metadata);
  const metadata: JsonObject = { thread_id: run.thread_id, ...own };
  return {
    "langsmith.span.kind": kind,
    "gen_ai.prompt": attributeText(run.inputs),
    "gen_ai.completion": attributeText(run.outputs),
    "gen_ai.request.model": metadata.ls_model_name ?? model,
    "gen_ai.tool.definitions": attributeText(tools),
    "gen_ai.tool.call.id": extra.tool_call_id ?? metadata.tool_call_id,
    ...metadataAttributes("langsmith.metadata", metadata),
    // A chain's counts are the sums of its children's.
    ...(kind === "llm" && usageOf(asObject(run.token_usage ?? run))),
  };
}

function usageOf(run: JsonObject): JsonObject {
  // Counts that are not known are 0.
  if (!run.prompt_tokens && !run.completion_tokens) return {};
  const counts = (details: unknown) => asObject(asObject(details).raw ?? details);
  const [input, output] = [counts(run.prompt_token_details), counts(run.completion_token_details)];
  return {
    "gen_ai.usage.input_tokens": run.prompt_tokens,
    "gen_ai.usage.output_tokens": run.completion_tokens,
    "gen_ai.usage.cache_read.input_tokens": input.cache_read,
    "gen_ai.usage.cache_creation.input_tokens": input.cache_creation,
    "gen_ai.usage.reasoning.output_tokens": output.reasoning,
  };
}
