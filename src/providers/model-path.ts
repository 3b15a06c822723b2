/** For an API whose URL says which model is asked, and whether the answer is a stream. */
import { unescape as unescaped } from "node:querystring";
import { definedFields } from "../base/json.js";
import type { ModelRequest } from "./provider.js";
import type { ApiMatch, ApiRequest } from "./wire-api.js";

/** The three texts are what comes before the model's name, and what comes after it in the two forms of the call. */
export function modelPath(before: string, plain: string, streamed: string) {
  const model = new RegExp(`(?<=${before})[^?]+?(?=(${plain}|${streamed})(?:\\?|$))`);
  const read = (url: string) => {
    const { 0: name, 1: after } = model.exec(url) ?? [];
    // A model's ARN has colons and a slash, and clients differ in which of them they escape.
    return { name: name && unescaped(name), after };
  };
  const to = (name: string, stream: boolean) => before + encodeURIComponent(name) + (stream ? streamed : plain);
  return {
    to,
    match(method: string, { pathname }: URL): ApiMatch | undefined {
      const { name, after } = method === "POST" ? read(pathname) : {};
      return name ? { path: to(name, after === streamed), model: name } : undefined;
    },
    parseRequest(request: ApiRequest, readBody: (request: ApiRequest) => ModelRequest): ModelRequest {
      const { name, after } = read(request.url);
      return definedFields({ ...readBody(request), model: name, stream: after === streamed });
    },
    editing: { modelInUrl: model, modelOnlyInUrl: true },
  };
}
