/**
 * What models accept. The facts are from the vendors' SDKs, and from the model lists of the AI SDK and Pydantic AI. A
 * name with a gateway's prefix, as in `openai/gpt-5`, has no row: such a gateway fits the request itself.
 */
import type { Setting } from "./settings.js";

export interface ModelTraits {
  /** Settings to which it answers 400. */
  rejects?: Setting[];
  /** It takes a temperature or `top_p`, and not both. */
  oneSampler?: boolean;
  maxTemperature?: number;
  maxOutputTokens?: number;
  /** What it calls the token limit in Chat Completions. Default: `max_tokens`. */
  chatLimit?: string;
  /** Its reasoning efforts, the default first. It takes sampling settings only with `none`. */
  efforts?: string[];
  /** Its kinds of `thinking`, the nearest to any other kind first. */
  thinking?: string[];
  forcesTools?: boolean;
  /** False if it can be given tools only in the Responses API, unless it does not reason. */
  toolsInChat?: boolean;
  /** `closed` takes only a part of JSON Schema for an answer's format. */
  jsonSchema?: "closed" | "none";
  /** It takes back only reasoning that it has signed. `bound` reasoning also needs all before it to be unchanged. */
  reasoning?: "signed" | "bound" | "none";
  /** It wants a signature on each tool call of the turn that is under way. */
  signsCalls?: boolean;
}

const claude = (version: string) => new RegExp(`(?<!anthropic/)claude-(?:${version})`);
const gpt = (name: string) => new RegExp(`^(?:ft:)?(?:${name})`);
/** A version ends at a date or at the end of the name. */
const END = String.raw`(?!-?\d\b|\d)`;
const EFFORTS = ["low", "medium", "high"];

/** Every row that fits a model's name applies, and a later one wins. */
const MODELS: [RegExp, ModelTraits][] = [
  [claude(""), { maxTemperature: 1, jsonSchema: "closed", reasoning: "signed" }],
  [claude(`3|[a-z]+-4(-[015])?${END}`), { thinking: ["enabled", "disabled"], rejects: ["effort"] }],
  [claude(`3|[a-z]+-4(-0)?${END}`), { jsonSchema: "none" }],
  [claude("3"), { maxOutputTokens: 4096, thinking: ["disabled"] }],
  [claude("3-5"), { maxOutputTokens: 8192 }],
  [claude("3-7|[a-z]+-4"), { maxOutputTokens: 64_000 }],
  [claude("3-7"), { thinking: ["enabled", "disabled"] }],
  [claude(`opus-4(-[01])?${END}`), { maxOutputTokens: 32_000 }],
  [claude("opus-4-5"), { rejects: [] }],
  [claude(String.raw`[a-z]+-4-[156]\b`), { oneSampler: true }],
  [claude(String.raw`[a-z]+-(4-[6-9]|[5-9])\b`), { maxOutputTokens: 128_000 }],
  [
    claude(String.raw`[a-z]+-(4-[7-9]|[5-9])\b`),
    { rejects: ["temperature", "top_p", "top_k"], thinking: ["adaptive", "disabled"] },
  ],
  [claude(String.raw`[a-z]+-(5-[1-9]|[6-9])\b`), { reasoning: "bound" }],
  [claude("(fable|mythos)-5|(opus|sonnet)-5-5"), { thinking: ["adaptive"] }],
  [claude(String.raw`(fable|mythos)-5-[1-9]\b|(opus|sonnet)-5-5`), { forcesTools: false }],

  [gpt(String.raw`gpt-(?!oss)|chatgpt-|o\d`), { chatLimit: "max_completion_tokens", rejects: ["top_k"] }],
  [gpt("gpt-[34]|chatgpt-"), { rejects: ["top_k", "reasoning_effort", "verbosity"], reasoning: "none" }],
  [gpt(String.raw`gpt-3\.?5|gpt-4-turbo`), { maxOutputTokens: 4096, jsonSchema: "none" }],
  [gpt("(chat)?gpt-4o"), { maxOutputTokens: 16_384 }],
  [gpt(String.raw`gpt-4\.1`), { maxOutputTokens: 32_768 }],
  [gpt(String.raw`o\d`), { maxOutputTokens: 100_000, efforts: ["medium", ...EFFORTS] }],
  [gpt("o3(?!-mini)|o4|gpt-[5-9](?!-chat)"), { rejects: ["top_k", "stop"] }],
  [gpt("gpt-5(?!-chat)"), { maxOutputTokens: 128_000, efforts: ["medium", "minimal", ...EFFORTS] }],
  [gpt(String.raw`gpt-5\.1`), { efforts: ["none", ...EFFORTS] }],
  [gpt(String.raw`gpt-5\.[2-4]`), { efforts: ["none", ...EFFORTS, "xhigh"] }],
  [gpt(String.raw`gpt-(5\.[5-9]|[6-9])`), { efforts: ["medium", "none", ...EFFORTS, "xhigh", "max"] }],
  [gpt(String.raw`gpt-(5\.[6-9]|[6-9])`), { toolsInChat: false }],

  [/^gemini-(1|2\.0)/, { maxOutputTokens: 8192 }],
  [/^gemini-(2\.5|3)/, { maxOutputTokens: 65_536 }],
  [/^gemini-[12]/, { rejects: ["thinking_level"] }],
  [/^gemini-([3-9]|[a-z-]+latest)/, { signsCalls: true }],
];

/** Nothing is known of a model with no row, so its requests are left as they are. */
export function traitsOf(model = ""): ModelTraits {
  return Object.assign({}, ...MODELS.filter(([name]) => name.test(model)).map(([, traits]) => traits));
}
