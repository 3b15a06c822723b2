import { ollamaChat } from "../apis/ollama/chat.js";
import { ollamaGenerate } from "../apis/ollama/generate.js";
import { type Vendor, withHeader } from "../vendor.js";

const CLOUD = /(^|\.)ollama\.com$/;

export const ollama: Vendor<"ollama"> = {
  name: "ollama",
  apis: [ollamaChat, ollamaGenerate],
  hosts: [CLOUD],
  keyVariables: ["OLLAMA_API_KEY"],
  missingKey: () => undefined,
  urlVariables: ["OLLAMA_HOST"],
  defaultUrl: () => "http://127.0.0.1:11434",
  // The server reads this variable too, so it is often only an address to listen on.
  expandUrl: (given) =>
    given.includes("://")
      ? given
      : `http://${given.replace(/^(0\.0\.0\.0|(?=:))/, "127.0.0.1").replace(/^(\[.*\]|[^:/]+)(?=\/|$)/, "$1:11434")}`,
  address: (base, path) => base.replace(/\/(api|v1)$/, "") + path,
  // A local server hands a model whose name ends so to the cloud.
  isFree: (model, url) => !model.endsWith("cloud") && !CLOUD.test(URL.parse(url)?.hostname ?? ""),
  authorize: async (request, { OLLAMA_API_KEY: key }) =>
    key ? withHeader(request, "authorization", `Bearer ${key}`) : request,
  proxy: {
    claims: (path) => path.startsWith("/api/"),
    wholePath: true,
    notForCommands: true,
    errorBody: (error) => ({ error }),
  },
};
