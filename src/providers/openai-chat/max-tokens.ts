const OPENAI_MODEL = /^(?:ft:)?(?:gpt-(?!oss)|chatgpt-|o\d)/;

/** OpenAI's newer models refuse `max_tokens`, and many compatible servers know nothing else. */
export function maxTokensKeyFor(model: string | undefined): string {
  return OPENAI_MODEL.test(model ?? "") ? "max_completion_tokens" : "max_tokens";
}
