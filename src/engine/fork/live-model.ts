import { RewindError } from "../../base/errors.js";
import { speaks, VENDORS } from "../../providers/live-vendors.js";
import { forOtherApi } from "../../providers/other-api.js";
import type { ModelRequest, Provider } from "../../providers/provider.js";
import { providerFor } from "../../providers/registry.js";
import { refuseUnportable } from "../../providers/unportable.js";
import type { SendLive, WireRequest, WireResponse } from "../http/wire.js";
import type { ServerHistory } from "../server-history.js";
import type { EditedCall } from "./edited-calls.js";
import { liveTarget, refusePlaceholderKey, versioned } from "./live-target.js";
import { translate } from "./translate.js";

/** Makes a live call through the door that it came in by. */
export type Sender = (sendLive: SendLive) => Promise<WireResponse>;

export interface LiveOptions {
  env: NodeJS.ProcessEnv;
  baseUrl?: string;
  history: ServerHistory;
}

/** How to send a model call of a fork. Throws at once when it cannot be sent, as with no key. */
export function liveSender({ call, body, vendor }: EditedCall, { env, baseUrl, history }: LiveOptions): Sender {
  const { wire, model } = call;
  if (!wire || !model) return (sendLive) => sendLive();
  const { provider } = model;
  const path = provider.apiPath(wire.method, new URL(wire.url))?.replace(/^\/v1/, "") ?? "";
  const asked = provider.api === "openai-responses" || vendor ? provider.parseRequest(body) : undefined;

  if (vendor && asked && !speaks(vendor, provider)) {
    const sent = forOtherApi(wholeRequest(asked, history), body);
    const onAnswer = history.remember.bind(history, asked);
    const to = providerFor(VENDORS[vendor].api) as Provider;
    const translation = {
      asked,
      askedBody: body,
      sent,
      from: provider,
      to,
      target: liveTarget(vendor, env, baseUrl),
      signal: wire.signal,
    };
    return (sendLive) => translate({ ...translation, onAnswer: (answer) => onAnswer(answer, true) }, sendLive);
  }

  const sent =
    asked && history.refersToMadeUp(asked) ? withHistory(body, wholeRequest(asked, history), provider) : body;
  const request: WireRequest = {
    ...wire,
    body: sent || undefined,
    headers: wire.headers.filter(([name]) => name.toLowerCase() !== "content-length"),
  };
  if (vendor) {
    const { base, headers } = liveTarget(vendor, env, baseUrl);
    // A path that names an Azure deployment means nothing to another vendor.
    const url = base + path.replace(/^.*\/deployments\/[^/]+|\?.*$/g, "");
    return (sendLive) =>
      sendLive({
        ...request,
        url,
        headers: [...headers, ...wire.headers.filter(([name]) => name === "anthropic-beta")],
      });
  }
  refusePlaceholderKey(wire.headers, env);
  if (baseUrl) request.url = versioned(baseUrl, provider.api === VENDORS.anthropic.api) + path;
  const unchanged = request.url === wire.url && call.original === undefined && sent === body;
  return (sendLive) => sendLive(unchanged ? undefined : request);
}

function wholeRequest(request: ModelRequest, history: ServerHistory): ModelRequest {
  const whole = history.whole(request);
  refuseUnportable(whole);
  if (!whole.previousResponseId && !whole.conversationId) return whole;
  throw new RewindError(
    "BAD_INPUT",
    "The earlier turns of this conversation are kept by the provider, and are not in the session.",
    {
      next: "Fork from the conversation's first step.",
    },
  );
}

/** The provider has never seen an answer that we made up, so the turns that a request only refers to are written out. */
function withHistory(body: string, whole: ModelRequest, provider: Provider): string {
  const { input, instructions } = JSON.parse(provider.renderRequest?.(whole).body ?? body);
  return JSON.stringify({ ...JSON.parse(body), input, instructions, previous_response_id: undefined });
}
