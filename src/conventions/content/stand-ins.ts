/** What instrumentations write in place of content that they hide, or of an id that the provider did not give. */
import { definedFields } from "../../base/json.js";
import type { Message, Part } from "../../providers/messages.js";
import type { CallReport, ModelReport } from "../convention.js";
import { neutralVendor } from "../spellings.js";

const HIDDEN = /^(<elided>|<REDACTED>|__REDACTED__|redacted-by-litellm)$/;
/** From the AI SDK, LangChain and the Agents SDK. Two spans of one call would differ in these. */
const MADE_UP_RESPONSE_ID = /^(ai(txt|obj)-|lc_|run-|__fake_id__$)/;
/** Gemini's calls often have no id. Google's ADK gives them one that it never sends, and its spans use the name and a number. */
const MADE_UP_CALL_ID = /^adk-/;
const MADE_UP_FOR_GEMINI = /^adk-|_\d{1,3}$/;
const MEDIA_LEFT_OUT = /^<inline_data: [^>]*>$/;

/** The report with `change` applied to each message of its request and each answer. */
export function withMessages(report: ModelReport, change: (message: Message) => Message): ModelReport {
  const { request, answers } = report;
  return { ...report, request: { ...request, messages: request.messages?.map(change) }, answers: answers.map(change) };
}

/** The report with no id on the parts that `isWrong` picks. */
export function withoutIds(report: ModelReport, isWrong: (part: Part) => boolean): ModelReport {
  const change = (part: Part): Part => (isWrong(part) ? definedFields({ ...part, id: undefined }) : part);
  return withMessages(report, (message) => ({ ...message, parts: message.parts.map(change) }));
}

/** Hidden content is unknown. It is never compared with a request, or served as the model's words. */
export function withoutStandIns(given: CallReport | undefined): CallReport | undefined {
  if (!given) return undefined;
  if (given.kind === "tool") {
    const shown = (value: unknown) => (typeof value === "string" && HIDDEN.test(value) ? undefined : value);
    const tool = { ...given, arguments: shown(given.arguments), result: shown(given.result) };
    // Google's ADK adds this span after tools that ran together.
    return tool.name === "(merged tools)" ? undefined : tool;
  }
  const madeUp = neutralVendor(given.vendor)?.startsWith("gcp.") ? MADE_UP_FOR_GEMINI : MADE_UP_CALL_ID;
  const report = withoutIds(given, (part) => "id" in part && madeUp.test(part.id ?? ""));
  const { request, answers } = report;
  const has = (messages: Message[] | undefined, pattern: RegExp, type: Part["type"] = "text") =>
    messages?.some(({ parts }) =>
      parts.some((part) => part.type === type && "content" in part && pattern.test(part.content)),
    );
  const lacking = (has(answers, HIDDEN, "reasoning") && "reasoning") || (has(answers, MEDIA_LEFT_OUT) && "media");
  return {
    ...report,
    request: has(request.messages, HIDDEN) ? { ...request, messages: undefined, body: undefined } : request,
    responseId: MADE_UP_RESPONSE_ID.test(report.responseId ?? "") ? undefined : report.responseId,
    ...(has(answers, HIDDEN) && { answers: [], verbatim: false }),
    ...(lacking && { unread: `its span leaves out the answer's ${lacking}` }),
  };
}
