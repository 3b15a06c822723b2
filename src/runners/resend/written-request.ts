/** The request of a call that third-party spans describe, written out in one of its vendor's APIs with all that they kept. */
import { isDeepStrictEqual } from "node:util";
import type { JsonObject } from "../../base/json.js";
import { setAt } from "../../base/json-path.js";
import { rewriteJson } from "../../providers/editing.js";
import { withoutWire } from "../../providers/messages.js";
import type { ModelRequest } from "../../providers/provider.js";
import { takesMessages, usualApisOf } from "../../providers/registry.js";
import { type Adjustment, isBlank, knownPaths, noteIn, pathOf, settingsIn } from "../../providers/settings.js";
import type { WireApi } from "../../providers/wire-api.js";
import type { Step } from "../../session/step.js";

/** The answer is asked for in one piece. The others are options of an SDK or a framework, and no part of a body. */
const NOT_SENT =
  /^(stream|stream_options|streaming|timeout|betas|extra_(headers|query|body)|model_name|http_?[oO]ptions|_.*)$/;
/** The neutral request has these, from wherever the span kept them best. */
const WRITTEN = /^(model|messages|prompt|input|instructions|system|system_?[iI]nstruction|contents|tools|functions)$/;

export function writtenRequest(step: Step) {
  const asked = step.modelRequest();
  const request: ModelRequest = { messages: [], tools: [], ...asked, model: asked?.model ?? step.name, stream: false };
  const { body: kept = {}, parameters, asksJson, isCompletion } = step.keptFields?.() ?? {};
  const given = Object.entries({ ...parameters, ...kept }).filter(
    ([key, value]) => !NOT_SENT.test(key) && value !== null,
  );
  const fields = Object.fromEntries(given);
  const asPrompt = isCompletion && usualApisOf(step.vendor).find((api) => api.renderRequest && !takesMessages(api));
  const api = asPrompt || likeliestApi(step.vendor, fields, request);
  const adjustments: Adjustment[] = [];
  const note = noteIn(adjustments);
  const { path = "", body: rendered = "{}" } = api.renderRequest?.(request) ?? {};

  const whole = JSON.stringify(Object.fromEntries(given.filter(([key]) => key in kept)));
  const read = kept.model ? api.parseRequest({ method: "POST", url: path, body: whole }) : undefined;
  const said = (one: ModelRequest) => [withoutWire(one.messages), one.tools.length];
  if (read && isDeepStrictEqual(said(read), said(request))) return { api, request, path, body: whole, adjustments };

  const body = rewriteJson(rendered, (json) => {
    for (const [key, value] of given.filter(([name]) => !WRITTEN.test(name))) {
      const place = placeOf(api, key, json);
      if (place) setAt(json, place, value);
      else if (!isBlank(value))
        note(key, `left out, since the span does not show that it is a field of the ${api.id} API`);
    }
  });
  if (asksJson && !api.parseRequest({ method: "POST", url: path, body }).jsonFormat)
    note("JSON format", "left out, since the span says that there was one and does not hold it");
  return { api, request, path, body, adjustments };
}

/** A field goes where the API keeps the setting of that name, or under its own name if the API has that. */
function placeOf({ layout }: WireApi, key: string, body: JsonObject): string | undefined {
  if (!layout) return undefined;
  const [setting] = settingsIn(layout).find(([name, paths]) => name === key || paths.includes(key)) ?? [];
  if (setting) return pathOf(layout, setting, body);
  return knownPaths(layout).some((path) => path.split(".")[0] === key) ? key : undefined;
}

/** The one that knows the most of the fields. Where a vendor has two, the later one has its built-in tools. */
function likeliestApi(vendor: string | undefined, fields: JsonObject, { tools }: ModelRequest): WireApi {
  const apis = usualApisOf(vendor).filter(takesMessages);
  const unknown = (api: WireApi) => Object.keys(fields).filter((key) => !placeOf(api, key, {})).length;
  const preferred = tools.some(({ builtIn }) => builtIn) ? apis.toReversed() : apis;
  return preferred.toSorted((a, b) => unknown(a) - unknown(b))[0] ?? usualApisOf(vendor)[0];
}
