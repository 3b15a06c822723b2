/** The operations that show one step or group of a session. */
import * as z from "zod";
import { entropyDraw } from "../inspect/entropy.js";
import { groupDetail } from "../inspect/group-detail.js";
import { selectStep } from "../inspect/select-step.js";
import { promptContext, stepDetail, toolCall } from "../inspect/step-detail.js";
import { ENTROPY_KINDS } from "../session/step-kinds.js";
import { sessionInput, stepInput, turnInput } from "./inputs.js";
import { onSession } from "./open-session.js";
import { defineOperation } from "./operation.js";

export const show = defineOperation({
  name: "show",
  summary: "Show one step whole: its request and its response",
  effects: "reads",
  input: stepInput.extend(turnInput),
  run: onSession((session, choice, options) =>
    stepDetail(selectStep(session, choice, { ...options, lastOfTurn: true }), session),
  ),
});

export const showGroup = defineOperation({
  name: "showGroup",
  summary: "Show one agent, chain or retriever: its input, output, documents and attributes",
  effects: "reads",
  input: sessionInput.extend({ group: z.string() }),
  run: onSession((session, { group }, { selector }) => groupDetail(session, group, selector)),
});

export const prompt = defineOperation({
  name: "context",
  summary: "Show the prompt that a model saw (default: the first)",
  effects: "reads",
  input: stepInput,
  run: onSession((session, choice, options) => promptContext(session, choice, options)),
});

export const tool = defineOperation({
  name: "tool",
  summary: "Show a tool call's arguments and result",
  effects: "reads",
  input: stepInput.extend({ name: z.string().optional() }),
  run: onSession((session, choice, options) => toolCall(session, choice, options)),
});

export const entropy = defineOperation({
  name: "entropy",
  summary: "List the times, random values and ids that were drawn",
  effects: "reads",
  input: stepInput.extend({ source: z.enum(ENTROPY_KINDS).optional() }),
  run: onSession((session, choice, options) => entropyDraw(session, choice, options)),
});
