export interface Vendor {
  /** The `api` of the provider that it speaks. */
  api: string;
  keyVariable: string;
  urlVariable: string;
  defaultUrl?: string;
}

/** Who can be called live, and where their keys and addresses come from. Never from a session. */
export const VENDORS = {
  openai: {
    api: "openai-chat",
    keyVariable: "OPENAI_API_KEY",
    urlVariable: "OPENAI_BASE_URL",
    defaultUrl: "https://api.openai.com/v1",
  },
  anthropic: {
    api: "anthropic-messages",
    keyVariable: "ANTHROPIC_API_KEY",
    urlVariable: "ANTHROPIC_BASE_URL",
    defaultUrl: "https://api.anthropic.com",
  },
  openrouter: {
    api: "openai-chat",
    keyVariable: "OPENROUTER_API_KEY",
    urlVariable: "OPENROUTER_BASE_URL",
    defaultUrl: "https://openrouter.ai/api/v1",
  },
  "openai-compatible": {
    api: "openai-chat",
    keyVariable: "COMPATIBLE_API_KEY",
    urlVariable: "COMPATIBLE_BASE_URL",
    defaultUrl: undefined,
  },
} satisfies Record<string, Vendor>;

export type VendorName = keyof typeof VENDORS;

/** Whether a request to `provider` can go to `vendor` as it is. */
export function speaks(vendor: VendorName, provider: { api: string }): boolean {
  return VENDORS[vendor].api === provider.api || (vendor === "openai" && provider.api.startsWith("openai-"));
}
