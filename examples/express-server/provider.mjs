// A stand-in for the model, on loopback: it refuses refunds unless its system prompt gives the policy.
import { completion, scriptedProvider, ticket } from "../support/scripted-provider.mjs";

const { options } = await scriptedProvider(({ model, messages }) => {
  const knowsPolicy = messages[0].content.includes("30 days");
  return completion(model, `${knowsPolicy ? "Refund approved" : "We do not give refunds"} ${ticket()}`);
});
console.log(`export OPENAI_BASE_URL=${options.baseURL} OPENAI_API_KEY=${options.apiKey}`);
