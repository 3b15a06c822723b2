import { asLabel, asObject } from "../../base/json.js";
import { structured } from "../attribute-values.js";
import { withFreeForm } from "../content/free-form.js";
import { langChainToolResult } from "../content/langchain.js";
import { readTools } from "../content/messages.js";
import { requestSettings } from "../content/wire-bodies.js";
import type { Convention, ModelReport } from "../convention.js";
import { includingCache, usageIn } from "../usage.js";

/** MLflow Tracing. Every attribute is JSON, so even a name has quotes. */
export const mlflow: Convention = {
  name: "MLflow",
  claims: ({ attributes }) => "mlflow.spanType" in attributes,
  read({ name, attributes }) {
    const field = (key: string) => structured(attributes[`mlflow.${key}`]) ?? undefined;
    const [type, input, output] = ["spanType", "spanInputs", "spanOutputs"].map(field);
    if (type === "TOOL")
      return { kind: "tool", name, arguments: input, result: output, ...langChainToolResult(output) };
    if (type !== "CHAT_MODEL" && type !== "LLM" && type !== "EMBEDDING") return undefined;

    const parameters = asObject(structured(attributes.invocation_params));
    const report: ModelReport = {
      kind: type === "EMBEDDING" ? "embedding" : "model",
      vendor: asLabel(field("llm.provider") ?? field("message.format")),
      request: {
        ...requestSettings(parameters),
        parameters,
        tools: readTools(parameters.tools ?? field("chat.tools")),
      },
      responseModel: asLabel(field("llm.model")),
      answers: [],
      usage: includingCache(usageIn(field("chat.tokenUsage"))),
    };
    return type === "EMBEDDING" ? report : withFreeForm(report, input, output);
  },
  contentSetting: () => "give the span its inputs and outputs, and remove any span processor that masks them",
};
