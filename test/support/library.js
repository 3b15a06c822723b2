import { createOpenAIRewind } from "rewind-otel";
import { tempDir } from "./cli.js";
import { API_KEY, startProvider } from "./servers.js";

export const request = (content) => ({ model: "gpt-4o-mini", messages: [{ role: "user", content }] });

/** An OpenAI preset on an empty store and a loopback provider. */
export async function setUp(answer, options) {
  const provider = await startProvider(answer);
  const store = tempDir();
  return {
    provider,
    store,
    rewind: createOpenAIRewind({ store, apiKey: API_KEY, baseURL: `${provider.url}/v1`, ...options }),
  };
}

/** What a promise rejects with. */
export function rejection(promise) {
  return promise.then(
    (value) => Promise.reject(new Error(`It resolved, with ${JSON.stringify(value)}.`)),
    (error) => error,
  );
}
