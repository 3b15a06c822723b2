/** The hosts of vendors that we only name in sessions. Names are the GenAI conventions' where there is one. */
const HOSTS: Record<string, RegExp> = {
  "azure.ai.inference": /\.ai\.azure\.com$/,
  groq: /\.groq\.com$/,
  deepseek: /\.deepseek\.com$/,
  mistral_ai: /\.mistral\.ai$/,
  moonshot_ai: /\.moonshot\.(ai|cn)$/,
  x_ai: /\.x\.ai$/,
  perplexity: /\.perplexity\.ai$/,
  cohere: /\.cohere\.(ai|com)$/,
  together: /\.together\.(xyz|ai)$/,
  fireworks: /\.fireworks\.ai$/,
  cerebras: /\.cerebras\.ai$/,
};

export function otherVendorOfHost(hostname: string): string | undefined {
  // With a dot in front, one pattern fits a domain and its subdomains, and only whole labels.
  return Object.entries(HOSTS).find(([, pattern]) => pattern.test(`.${hostname}`))?.[0];
}

/** A vendor's name as the price list spells it. */
export function priceListId(vendor: string): string {
  if (vendor.startsWith("azure.")) return "azure";
  return vendor === "x_ai" ? "x-ai" : vendor;
}
