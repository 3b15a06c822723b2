/** The shapes that rendering writes. Parsing assumes none of them. */
export interface WireFunction {
  name: string;
  arguments: string;
}

export type WireCall =
  | { id: string; type: "function"; function: WireFunction }
  | { id: string; type: "custom"; custom: { name: string; input: string } };

export interface WireMessage {
  role: "assistant";
  content: string | null;
  refusal: string | null;
  reasoning_content?: string;
  reasoning_details?: { type: "reasoning.text"; text: string; signature: string }[];
  function_call?: WireFunction;
  tool_calls?: WireCall[];
}

export interface WireChoice {
  index: number;
  message: WireMessage;
  logprobs: null;
  finish_reason: string;
}
