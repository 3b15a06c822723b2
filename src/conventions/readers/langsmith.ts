import type { StoredSpan } from "../../../exporters/span.js";
import { asObject, definedFields, isObject } from "../../base/json.js";
import { type Message, textOf, toolCallsOf } from "../../providers/messages.js";
import { firstNumber, firstText, hasKey, structured, unwrapped } from "../attribute-values.js";
import { answerIds } from "../call-ids.js";
import { withFreeForm } from "../content/free-form.js";
import { langChainToolResult } from "../content/langchain.js";
import type { Convention, ModelReport, ToolReport } from "../convention.js";
import { usageIn } from "../usage.js";
import { genAiMetadata, genAiTool } from "./gen-ai.js";

const KIND = "langsmith.span.kind";
const METADATA = "langsmith.metadata";

/** LangSmith's runs. `gen_ai.prompt` and `gen_ai.completion` hold a run's whole inputs and outputs, of any kind of run. */
export const langSmith: Convention = {
  name: "LangSmith",
  // LangSmith also takes its kind on spans of other vocabularies, and then only for display.
  claims: ({ attributes }) =>
    KIND in attributes && !hasKey(attributes, /^gen_ai\.((in|out)put\.messages|(prompt|completion)\.)/),
  read(span) {
    // The operation's name would not do: a retriever has `embeddings`, and a prompt template has `chat`.
    const kind = firstText(span.attributes, KIND)?.toLowerCase();
    const input = structured(span.attributes["gen_ai.prompt"]);
    // Python and JavaScript wrap a result that is no object.
    const output = unwrapped(structured(span.attributes["gen_ai.completion"]), "output", "outputs");
    if (kind === "tool") return readTool(span, input, output);
    if (kind === "embedding") return readModel(span, kind);
    return kind === "llm" ? withoutLaterMessages(withFreeForm(readModel(span, "model"), input, output)) : undefined;
  },
  contentSetting: () => "unset LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS",
};

function readModel(span: StoredSpan, kind: ModelReport["kind"]): ModelReport {
  const { attributes } = span;
  const standard = genAiMetadata(span, kind);
  const settings = definedFields({
    model: firstText(attributes, `${METADATA}.ls_model_name`),
    maxTokens: firstNumber(attributes, `${METADATA}.ls_max_tokens`),
    temperature: firstNumber(attributes, `${METADATA}.ls_temperature`),
  });
  return {
    ...standard,
    // `gen_ai.system` is only a guess from the model's name.
    vendor: firstText(attributes, `${METADATA}.ls_provider`) ?? standard.vendor,
    request: { ...standard.request, ...settings },
    usage: { ...standard.usage, ...usageIn(structured(attributes[`${METADATA}.usage_metadata`])) },
  };
}

/** JavaScript's SDK writes the inputs out later, when the app may have added the answer, and more, to its list of messages. */
function withoutLaterMessages(report: ModelReport): ModelReport {
  const {
    request,
    answers: [answer],
  } = report;
  const { messages = [] } = request;
  if (!answer) return report;
  // An earlier answer may have had the same words, or a numbered id, so only the request's end or a unique id is trusted.
  const ids = answerIds(undefined, answer);
  const isAnswer = (message: Message, at: number) =>
    toolCallsOf(message).some(({ id = "" }) => ids.includes(id)) ||
    (at === messages.length - 1 && message.role === "assistant" && textOf(message) === textOf(answer));
  const end = messages.findIndex(isAnswer);
  return end < 0 ? report : { ...report, request: { ...request, messages: messages.slice(0, end) } };
}

function readTool(span: StoredSpan, input: unknown, output: unknown): ToolReport {
  // LangChain for JavaScript gives the arguments as one text.
  const parsed = structured(unwrapped(input, "input"));
  // What is hidden is `{}`.
  const isHidden = isObject(output) && Object.keys(output).length === 0;
  return {
    ...genAiTool(span),
    arguments: isObject(parsed) && typeof asObject(input).input === "string" ? parsed : input,
    result: isHidden ? undefined : output,
    ...langChainToolResult(output),
  };
}
