import { reasoningRepair } from "../../block-messages.js";
import { requestEditor } from "../../editing.js";
import { EVENT_STREAM } from "../../event-stream.js";
import { endsWith, readJsonOrStream } from "../../framing.js";
import type { BodyLayout } from "../../settings.js";
import type { WireApi } from "../../wire-api.js";
import { assembleAnswer } from "./assemble.js";
import { BLOCKS, fromConverse, readRequest } from "./parse.js";
import { renderResponse } from "./render.js";
import { EDITING, path, renderRequest } from "./render-request.js";

const layout: BodyLayout = {
  settings: {
    max_tokens: "inferenceConfig.maxTokens",
    temperature: "inferenceConfig.temperature",
    top_p: "inferenceConfig.topP",
    stop: "inferenceConfig.stopSequences",
    thinking: "additionalModelRequestFields.thinking",
  },
  content: ["system", "messages", "toolConfig.tools", "toolConfig.toolChoice", "outputConfig.textFormat"],
  inert: ["requestMetadata", "schemaVersion"],
  stored: ["promptVariables"],
};

/** Amazon Bedrock's Converse and ConverseStream. */
export const bedrockConverse: WireApi = {
  id: "bedrock-converse",
  kind: "model",
  operation: "chat",
  defaultVendor: "aws.bedrock",
  match: path.match,
  parseRequest: (request) => path.parseRequest(request, readRequest),
  parseResponse: (bytes) => fromConverse(readJsonOrStream(bytes, EVENT_STREAM, assembleAnswer)),
  isWhole: endsWith(EVENT_STREAM, (event) => "metadata" in event),
  binaryFraming: EVENT_STREAM,
  layout,
  repairHistory: reasoningRepair(BLOCKS, layout),
  editRequest: requestEditor({ ...EDITING, ...path.editing }),
  renderRequest,
  renderResponse,
};
