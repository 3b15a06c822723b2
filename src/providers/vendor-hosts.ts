/** Names are the GenAI conventions' well-known values where there is one. The first match wins. */
const VENDOR_BY_DOMAIN: readonly (readonly [domain: string, vendor: string])[] = [
  ["openai.com", "openai"],
  ["anthropic.com", "anthropic"],
  ["openai.azure.com", "azure.ai.openai"],
  ["cognitiveservices.azure.com", "azure.ai.openai"],
  ["api.cognitive.microsoft.com", "azure.ai.openai"],
  ["ai.azure.com", "azure.ai.inference"],
  ["generativelanguage.googleapis.com", "gcp.gemini"],
  ["aiplatform.googleapis.com", "gcp.vertex_ai"],
  ["groq.com", "groq"],
  ["deepseek.com", "deepseek"],
  ["mistral.ai", "mistral_ai"],
  ["moonshot.ai", "moonshot_ai"],
  ["moonshot.cn", "moonshot_ai"],
  ["openrouter.ai", "openrouter"],
  ["x.ai", "x_ai"],
  ["perplexity.ai", "perplexity"],
  ["cohere.ai", "cohere"],
  ["cohere.com", "cohere"],
  ["together.xyz", "together"],
  ["together.ai", "together"],
  ["fireworks.ai", "fireworks"],
  ["cerebras.ai", "cerebras"],
  ["ollama.com", "ollama"],
];

/** These clouds put the region inside a label of the host name. */
const VENDOR_BY_PATTERN: readonly (readonly [host: RegExp, vendor: string])[] = [
  [/-aiplatform\.googleapis\.com$/, "gcp.vertex_ai"],
  [/^bedrock-[\w-]+\.[\w-]+\.(?:amazonaws\.com|api\.aws)$/, "aws.bedrock"],
];

export function vendorOfHost(hostname: string): string | undefined {
  const entry =
    VENDOR_BY_DOMAIN.find(([domain]) => hostname === domain || hostname.endsWith(`.${domain}`)) ??
    VENDOR_BY_PATTERN.find(([pattern]) => pattern.test(hostname));
  return entry?.[1];
}
