/** Reads the spans around the calls: those of agents, chains and retrievers, in every vocabulary. */
import type { Attributes, SpanEvent, StoredSpan } from "../../exporters/span.js";
import { asLabel, asObject, asObjects, definedFields, type JsonObject } from "../base/json.js";
import { firstNumber, firstText, flattenedList, structured } from "./attribute-values.js";
import { GenAi } from "./gen-ai-attributes.js";

/** `chain` is any other work that a GenAI instrumentation labels, and `span` is work that none does. */
export type GroupKind = "agent" | "chain" | "retriever" | "reranker" | "guardrail" | "evaluator" | "span";

export interface RetrievedDocument {
  id?: string;
  score?: number;
  distance?: number;
  content?: string;
  metadata?: unknown;
}

export interface GroupContent {
  /** Parsed JSON, or the text when it is not JSON. Null when the span did not keep it, like `output`. */
  input: unknown;
  output: unknown;
  documents: RetrievedDocument[];
  /** Those that the fields above were not taken from. */
  attributes: Attributes;
  events: Omit<SpanEvent, "time">[];
}

/** Where each vocabulary says what a span is. */
const LABEL_KEYS = [
  "openinference.span.kind",
  "traceloop.span.kind",
  "langfuse.observation.type",
  "langsmith.span.kind",
  "mlflow.spanType",
  "ai.operationId",
  GenAi.operation,
];
const LABELS: [GroupKind, RegExp][] = [
  ["agent", /^(invoke_)?agent$/i],
  ["retriever", /^(retriev(er|al)|vector_db_retrieve)$/i],
  ["reranker", /^(ai\.)?rerank(er)?$/i],
  ["guardrail", /^guardrail$/i],
  ["evaluator", /^evaluator$/i],
];
/** Claude Code and Google ADK have spans that are known only by their names. */
const NAMES: [GroupKind, RegExp][] = [
  ["agent", /^(claude_code\.interaction$|agent_run \[)/],
  ["chain", /^invocation( \[|$)/],
];
/** The GenAI conventions and OpenLLMetry add the operation to the name, and the kind already says it. */
const OPERATION_IN_NAME = /^(invoke_agent|invoke_workflow|execute_task|workflow) (?=.)|(?<=.)\.(workflow|task)$/;
const VECTOR_DATABASE = /^(chroma|pinecone|qdrant|weaviate|milvus|marqo|lancedb|pgvector)/i;

const INPUT_KEYS = [
  "input.value",
  "traceloop.entity.input",
  "langfuse.observation.input",
  "mlflow.spanInputs",
  "ai.prompt",
  "user_prompt",
  "reranker.query",
  "gen_ai.retrieval.query.text",
  GenAi.inputMessages,
  "gen_ai.prompt",
];
const OUTPUT_KEYS = [
  "output.value",
  "traceloop.entity.output",
  "langfuse.observation.output",
  "mlflow.spanOutputs",
  "ai.response.text",
  "ai.response.object",
  "final_result",
  GenAi.outputMessages,
  "gen_ai.completion",
];
const FLATTENED_DOCUMENTS = ["retrieval.documents", "reranker.output_documents"];
const LISTED_DOCUMENTS = ["gen_ai.retrieval.documents", "db.query.retrieved_documents"];
/** OpenLLMetry's vector databases add an event for each result. */
const RESULT_EVENT = /^db\.(\w+\.)?(query|search)\.result$/;

export function groupKindOf({ name, attributes }: StoredSpan): GroupKind {
  // MLflow writes every value as JSON, so its text is in quotes.
  const labels = LABEL_KEYS.flatMap((key) => asLabel(structured(attributes[key])) ?? []);
  const known =
    LABELS.find(([, pattern]) => labels.some((label) => pattern.test(label))) ??
    NAMES.find(([, pattern]) => pattern.test(name));
  if (known) return known[0];
  const database = firstText(attributes, "db.system.name", "db.system") ?? "";
  if (VECTOR_DATABASE.test(database) && /query|search/i.test(name)) return "retriever";
  return labels.length > 0 ? "chain" : "span";
}

export function groupNameOf({ name, attributes }: StoredSpan): string {
  const ofFunction = firstText(attributes, "ai.telemetry.functionId");
  return ofFunction ? `${name} ${ofFunction}` : name.replace(OPERATION_IN_NAME, "");
}

/** Whether LangChain or LangGraph named it after a class of its own, as it does when the author gave no name. */
export function isFrameworkWrapper(name: string): boolean {
  return /^(Runnable[A-Z]|Channel(Read|Write)|Branch<|__start__)/.test(name);
}

export function groupContentOf(span: StoredSpan): GroupContent {
  const attributes = { ...span.attributes };
  const take = (keys: string[]): unknown => {
    const key = keys.find((one) => attributes[one] !== undefined);
    if (key === undefined) return null;
    const value = structured(attributes[key]);
    delete attributes[key];
    return value;
  };
  const [input, output] = [take(INPUT_KEYS), take(OUTPUT_KEYS)];
  const events = (span.events ?? []).map(({ time: _, ...event }) => event);
  const returnsDocuments = ["retriever", "reranker"].includes(groupKindOf(span));
  const sources = [
    FLATTENED_DOCUMENTS.flatMap((prefix) => flattenedList(attributes, prefix)),
    asObjects(take(LISTED_DOCUMENTS)),
    events.filter(({ name }) => RESULT_EVENT.test(name)).map((event) => event.attributes),
    returnsDocuments ? asObjects(asObject(output).documents ?? output) : [],
  ];
  const documents = sources.find((found) => found.length > 0)?.map(readDocument) ?? [];
  const isDocument = (key: string) => FLATTENED_DOCUMENTS.some((prefix) => key.startsWith(`${prefix}.`));
  return {
    input,
    output,
    documents,
    attributes: Object.fromEntries(Object.entries(attributes).filter(([key]) => !isDocument(key))),
    events: events.filter(({ name }) => !RESULT_EVENT.test(name)),
  };
}

/** The vocabularies agree on the last part of each key, as in `document.score` and `db.query.result.score`. */
function readDocument(stored: JsonObject): RetrievedDocument {
  // LangChain may serialise a document as an `lc` object.
  const entries = Object.entries(asObject(stored.kwargs ?? stored));
  const fields = Object.fromEntries(entries.map(([key, value]) => [key.slice(key.lastIndexOf(".") + 1), value]));
  const document = definedFields({
    id: typeof fields.id === "number" ? String(fields.id) : asLabel(fields.id),
    score: firstNumber(fields, "score"),
    distance: firstNumber(fields, "distance"),
    content: firstText(fields, "content", "page_content", "pageContent", "document", "text"),
    metadata: structured(fields.metadata ?? undefined),
  });
  return Object.keys(document).length > 0 ? document : { content: JSON.stringify(stored) };
}
