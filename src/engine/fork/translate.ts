import { cutAtStop } from "../../providers/other-api.js";
import type { ModelRequest, ModelResponse, Provider } from "../../providers/provider.js";
import type { BodyReader, SendLive, WireResponse } from "../http/wire.js";
import type { LiveTarget } from "./live-target.js";

export interface Translation {
  /** The request as the agent expects it answered, its body, and what the other API is asked. */
  asked: ModelRequest;
  askedBody: string;
  sent: ModelRequest;
  from: Provider;
  to: Provider;
  target: LiveTarget;
  signal?: AbortSignal;
  onAnswer(answer: ModelResponse): void;
}

/** Asks another vendor, through the neutral messages, and answers in the agent's own API. A stream comes all at once. */
export async function translate(
  { asked, askedBody, sent, from, to, target, signal, onAnswer }: Translation,
  send: SendLive,
): Promise<WireResponse> {
  const rendered = to.renderRequest?.(sent);
  const { head, body } = await send({
    method: "POST",
    url: target.base + rendered?.path,
    headers: target.headers,
    body: rendered?.body,
    signal,
  });
  const text = await textOf(body);
  const parsed = to.parseResponse(text);
  const failed = head.status >= 400;
  const response = failed
    ? { messages: [], usage: {}, error: parsed.error ?? { message: text.slice(0, 500) } }
    : cutAtStop(parsed, askedBody);
  const { contentType = "application/json", chunks = [] } = from.renderResponse?.(response, asked) ?? {};
  if (!failed) onAnswer(from.parseResponse(chunks.join("")));

  const pending = chunks.map((chunk) => Buffer.from(chunk));
  const retry = head.headers.filter(([name]) => name.startsWith("retry-after"));
  return {
    head: { status: head.status, statusText: head.statusText, headers: [["content-type", contentType], ...retry] },
    body: { read: async () => pending.shift(), cancel: () => {} },
  };
}

async function textOf(body: BodyReader | undefined): Promise<string> {
  const chunks: Uint8Array[] = [];
  for (let chunk = await body?.read(); chunk; chunk = await body?.read()) chunks.push(chunk);
  return Buffer.concat(chunks).toString();
}
