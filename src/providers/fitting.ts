/** Changes a request's settings: as the user says, and as far as its model needs. */
import { option } from "../base/advice.js";
import { RewindError } from "../base/errors.js";
import { asNumber, asObject, type JsonObject } from "../base/json.js";
import { setAt, unsetAt } from "../base/json-path.js";
import { rewriteJson } from "./editing.js";
import { traitsOf } from "./models.js";
import { type BodyLayout, type Note, pathOf, type Setting, settingOf } from "./settings.js";
import type { ApiRequest, WireApi } from "./wire-api.js";

/** The user's own changes. A path may also be the name of a `Setting`, wherever the API keeps that. */
export interface Overrides {
  set?: Record<string, unknown>;
  unset?: string[];
}

const SAMPLING: Setting[] = ["temperature", "top_p", "frequency_penalty", "presence_penalty"];
const MIN_THINKING_BUDGET = 1024;

/** Only makes the overrides, unless `model` is given. What the user has set is sent as it is, whatever the model takes. */
export function withSettings(
  api: WireApi,
  request: ApiRequest,
  overrides: Overrides[],
  model: string | undefined,
  note: Note,
): ApiRequest {
  if (model === undefined && overrides.length === 0) return request;
  const body = rewriteJson(request.body, (json) => {
    const chosen = overrides.flatMap((one) => override(api.layout, json, one, note));
    if (model !== undefined) fitToModel(api.layout, json, model, chosen, note);
  });
  const fitted = { ...request, body };
  const { toolChoice } = traitsOf(model).forcesTools === false ? api.parseRequest(fitted) : {};
  if (toolChoice !== "required" && typeof toolChoice !== "object") return fitted;
  const path = api.layout?.content.find((one) => /tool_?(choice|config)$/i.test(one)) ?? "tool_choice";
  throw new RewindError("BAD_INPUT", `The request makes the model call a tool, and ${model} cannot be made to.`, {
    next: `Choose another model, or leave the choice to it with ${option("unset", path)}.`,
  });
}

/** Returns the paths that were set. */
function override(layout: BodyLayout | undefined, body: JsonObject, { set = {}, unset = [] }: Overrides, note: Note) {
  const placed = (given: string) => pathOf(layout, given.replace(/^\$\./, ""), body) ?? given;
  for (const path of unset.map(placed)) if (!unsetAt(body, path)) note(path, "not in the request, so not unset");
  return Object.entries(set).map(([given, value]) => {
    const path = placed(given);
    setAt(body, path, structuredClone(value));
    return path;
  });
}

function fitToModel(
  layout: BodyLayout | undefined,
  body: JsonObject,
  model: string,
  chosen: string[],
  note: Note,
): void {
  const { rejects = [], efforts, thinking: kinds, oneSampler, chatLimit, ...limits } = traitsOf(model);
  const read = (name: Setting) => settingOf(layout, name, body);
  const change = (name: Setting, value: unknown, why: string) => {
    const path = pathOf(layout, name, body);
    if (!path || read(name) === undefined || chosen.some((one) => `${one}.`.startsWith(`${path}.`))) return;
    if (value === undefined) unsetAt(body, path);
    else setAt(body, path, value);
    note(path, `${value === undefined ? "left out" : `changed to ${JSON.stringify(value)}`}, since ${model} ${why}`);
  };
  const limit = (name: Setting, most = Number.POSITIVE_INFINITY) => {
    if ((asNumber(read(name)) ?? 0) > most) change(name, most, "takes no more");
  };

  for (const name of rejects) change(name, undefined, "does not take it");
  const effort = read("reasoning_effort");
  if (efforts && !efforts.includes(String(effort))) change("reasoning_effort", undefined, `has no effort ${effort}`);
  if (efforts && (read("reasoning_effort") ?? efforts[0]) !== "none")
    for (const name of SAMPLING) change(name, undefined, "does not take it while it reasons");
  if (oneSampler && read("temperature") !== undefined)
    change("top_p", undefined, "does not take it with a temperature");
  limit("temperature", limits.maxTemperature);
  limit("max_tokens", limits.maxOutputTokens);
  if (chatLimit && efforts && [layout?.settings.max_tokens].flat().includes(chatLimit) && "max_tokens" in body) {
    body[chatLimit] ??= body.max_tokens;
    delete body.max_tokens;
    note("max_tokens", `sent as ${chatLimit}, as ${model} wants it`);
  }

  const { type } = asObject(read("thinking"));
  const maxTokens = asNumber(read("max_tokens")) ?? Number.POSITIVE_INFINITY;
  const withBudget = (tokens: number) =>
    tokens >= MIN_THINKING_BUDGET ? { type: "enabled", budget_tokens: tokens } : undefined;
  if (kinds && ["enabled", "adaptive", "disabled"].includes(String(type)) && !kinds.includes(String(type))) {
    const nearest = kinds[0] === "enabled" ? withBudget(Math.min(maxTokens, 32_000) >> 1) : { type: kinds[0] };
    change("thinking", type === "disabled" ? undefined : nearest, `has no ${type} thinking`);
  }
  if (thinkingBudgetOf(layout, body) >= maxTokens)
    change("thinking", withBudget(maxTokens - 1), "needs a budget below the token limit");
}

export function thinkingBudgetOf(layout: BodyLayout | undefined, body: JsonObject): number {
  return asNumber(asObject(settingOf(layout, "thinking", body)).budget_tokens) ?? 0;
}
