import { type Body, EMPTY_BODY } from "../../exporters/body.js";
import { parseJson } from "../base/json.js";
import type { ModelRequest, ModelResponse } from "../providers/provider.js";
import { endingPrompt } from "../session/request-summaries.js";
import type { Session } from "../session/session.js";
import type { HeaderList, Rebuilt, Step } from "../session/step.js";
import { decodedResponseBody, readResponse } from "../session/step-content.js";
import { type StepValues, stepValues } from "../session/step-values.js";
import { type CommandDetail, commandOf } from "./command.js";
import { stepsInside } from "./nesting.js";
import { type SelectOptions, type StepChoice, selectStep } from "./select-step.js";
import { type TimelineStep, timelineStep } from "./timeline.js";

export type Captured = ReturnType<typeof captured>;
export type PromptContext = ReturnType<typeof promptContext>;

/** One step whole. For a model call, `request` and `response` also hold the neutral form's fields. */
export interface StepDetail extends TimelineStep {
  session: string;
  rebuilt: Omit<Rebuilt, "tool"> | null;
  request: Captured & Partial<ModelRequest> & { method?: string; url?: string };
  response: Captured & Partial<ModelResponse> & { status?: number; statusText?: string; chunks: number };
  /** Set for a call that is not HTTP. */
  values?: StepValues;
  command: CommandDetail | null;
  /** The calls made directly inside a tool or a command. Replay serves them with it. */
  calls: Pick<Step, "step" | "kind" | "name">[];
}

/** The request is taken from `asked`, which may be the step abridged. */
export async function stepDetail(step: Step, session: Session, asked = step): Promise<StepDetail> {
  const { payload, rebuilt } = asked;
  const request = asked.modelRequest();
  const summary = request && { messages: request.messages.length, prompt: endingPrompt(request.messages) };
  const head = payload?.head();
  return {
    session: session.id,
    ...(await timelineStep(step, session, summary)),
    rebuilt: rebuilt ? { convention: rebuilt.convention, kept: rebuilt.kept, caveat: rebuilt.caveat } : null,
    request: {
      method: payload?.http?.method,
      url: payload?.http?.url,
      ...request,
      ...captured(payload?.requestHeaders(), payload?.requestBody()),
    },
    response: {
      status: head?.status,
      statusText: head?.statusText,
      chunks: payload?.chunks().length ?? 0,
      ...readResponse(step),
      ...captured(head?.headers, payload && decodedResponseBody(payload)),
    },
    values: stepValues(step),
    command: commandOf(step) ?? null,
    calls: stepsInside(session, step).map(({ step, kind, name }) => ({ step, kind, name })),
  };
}

/** What a model saw at one step. Default: the first model call. */
export function promptContext(session: Session, choice: StepChoice = {}, options: SelectOptions = {}) {
  const step = selectStep(session, choice, { ...options, kind: "model", firstByDefault: true });
  const request = step.modelRequest();
  return {
    session: session.id,
    step: step.step,
    model: step.name,
    site: step.site ?? null,
    inputTokens: step.usage.inputTokens ?? null,
    messages: request?.messages ?? [],
    tools: request?.tools ?? [],
    /** Set when earlier turns are kept by the provider, and so are not in `messages`. */
    previousResponseId: request?.previousResponseId ?? null,
    /** For a rebuilt step, which parts of the prompt its spans kept. */
    kept: step.rebuilt?.kept ?? null,
  };
}

/** A request or a response as it was captured. `json` is the body parsed, when it is JSON. */
function captured(headers: HeaderList = [], { data, encoding }: Body = EMPTY_BODY) {
  return { headers, body: data, encoding, json: encoding === "utf8" ? parseJson(data) : undefined };
}

export interface ToolChoice extends StepChoice {
  name?: string;
}

/** A tool's step. `args` and `result` are encoded values: plain JSON, with a `$type` on what JSON cannot hold. */
export interface ToolCall extends StepDetail {
  args: unknown;
  /** For a generator, the list of what it yielded. Null when the tool threw or never finished. */
  result: unknown;
}

/** With nothing chosen, the session must have just one tool call. */
export async function toolCall(session: Session, choice: ToolChoice, options: SelectOptions): Promise<ToolCall> {
  const step = selectStep(session, choice, { ...options, kind: "tool", name: choice.name });
  const detail = await stepDetail(step, session);
  return { ...detail, args: detail.values?.input ?? null, result: detail.values?.output ?? null };
}
