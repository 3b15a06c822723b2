/** The answers that a fork's agent has had, for the parts of a later request that refer to them. */
import { createHash } from "node:crypto";
import { bodyOf, bodyText } from "../../../exporters/body.js";
import { placeholdersIn } from "../../../exporters/redaction/placeholder.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { type Message, withoutWire } from "../../providers/messages.js";
import type { ModelRequest } from "../../providers/provider.js";
import type { ApiRequest, ServerHistory, WireApi } from "../../providers/wire-api.js";
import { apiRequestOf, responseBytes } from "../../session/exact-step.js";
import type { Step } from "../../session/step.js";
import type { Call } from "../call.js";

/** One call. Its bodies are read only if a later request needs them. */
export interface Answered {
  url: string;
  /** Absent for a plain HTTP call. */
  api?: WireApi;
  /** A vendor's `spanName`, or null for an answer that no provider made. */
  owner: string | null;
  request(): ApiRequest;
  /** Nothing until all of it has come. */
  response(): Uint8Array | undefined;
  /** The parent's step that it was served from. Absent for a live call. */
  step?: number;
}

export class ModelHistory {
  private readonly answers: Answered[] = [];
  private readonly servers = new Map<WireApi, { history: ServerHistory; told: Set<Answered> }>();
  /** By the signature of a piece of reasoning: the call that made it, and a digest of all that the model had read. */
  private readonly origins = new Map<string, { answer: Answered; digest?: string }>();
  private readonly searched = new Set<Answered>();
  private hasPast = false;

  constructor(private readonly parentSteps: readonly Step[]) {}

  add(answer: Answered): void {
    this.answers.push(answer);
  }

  /** `call` is given where it differs from the step's own request. */
  addServed(step: Step, call?: Call): void {
    const { payload, rebuilt, usage, vendor, api = call?.model?.api } = step;
    if (!payload?.http) return;
    // An answer that the user wrote has counts of 0, also where a later fork has inherited it.
    const owner = rebuilt || usage.inputTokens === 0 ? null : (vendor ?? null);
    this.add({
      url: payload.http.url,
      api,
      owner,
      request: () => (call ? apiRequestOf(call.http, call.body) : apiRequestOf(payload.http, payload.requestBody())),
      response: () => (payload.head() ? responseBytes(payload) : undefined),
      step: step.step,
    });
  }

  /** Adds the past that was not served here: calls inside tools or in other processes, or all of it when there is no agent. */
  endPast(length: number): void {
    if (this.hasPast) return;
    this.hasPast = true;
    const served = new Set(this.answers.map(({ step }) => step));
    for (const step of this.parentSteps.slice(0, length)) if (!served.has(step.step)) this.addServed(step);
    const place = ({ step = length }: Answered) => (step < 0 ? length : Math.min(step, length));
    this.answers.sort((a, b) => place(a) - place(b));
  }

  /** What the server would hold by now, if the API has one that keeps history. */
  onServer(api: WireApi): ServerHistory | undefined {
    if (!api.keepsHistory) return undefined;
    const server = this.servers.get(api) ?? { history: api.keepsHistory.start(), told: new Set() };
    this.servers.set(api, server);
    for (const answer of this.answers) {
      const response = !server.told.has(answer) && api.keepsHistory.urls.test(answer.url) && answer.response();
      if (!response) continue;
      server.told.add(answer);
      server.history.remember(answer.request(), response, answer.owner);
    }
    return server.history;
  }

  /**
   * The signatures in `sent` of the reasoning whose model had read just what now comes before it. Reasoning from before
   * the session is taken to belong where the agent put it, in `made`.
   */
  unchangedReasoning(api: WireApi, sent: ApiRequest, made: ApiRequest, redactor: Redactor): Set<string> {
    const read = (from: WireApi, request: ApiRequest) =>
      from.parseRequest({ ...request, body: bodyText(redactor.body(bodyOf(request.body))) });
    this.findOrigins();
    const asMade = new Map<string, string>();
    digestOf(read(api, made), (signature, digest) => Boolean(asMade.set(signature, digest)));
    // The recorded model read the secret where a placeholder now stands.
    const hasPlaceholder = placeholdersIn(sent.body).length > 0;

    const unchanged = new Set<string>();
    digestOf(read(api, sent), (signature, digest) => {
      const origin = this.origins.get(signature);
      if (origin) origin.digest ??= digestOf(read(origin.answer.api ?? api, origin.answer.request()));
      const isRecorded = !origin || origin.answer.step !== undefined;
      const isSame = digest === (origin?.digest ?? asMade.get(signature)) && !(hasPlaceholder && isRecorded);
      if (isSame) unchanged.add(signature);
      return isSame;
    });
    return unchanged;
  }

  private findOrigins(): void {
    for (const answer of this.answers) {
      const response = answer.api?.repairHistory && !this.searched.has(answer) && answer.response();
      if (!response) continue;
      this.searched.add(answer);
      const signatures = answer.api?.parseResponse(response).messages.flatMap(signaturesIn) ?? [];
      for (const signature of signatures) this.origins.set(signature, { answer });
    }
  }
}

function signaturesIn({ parts }: Message): string[] {
  return parts.flatMap((part) => (part.type === "reasoning" && part.signature) || []);
}

/** A digest of a request's tools and messages. `keeps` is asked about each piece of reasoning, with the digest up to its message. */
function digestOf({ tools, messages }: ModelRequest, keeps = (_signature: string, _digest: string) => true): string {
  const hash = createHash("sha256").update(JSON.stringify(tools));
  for (const message of withoutWire(messages)) {
    const kept = signaturesIn(message).filter((signature) => keeps(signature, hash.copy().digest("hex")));
    hash.update(JSON.stringify([message.role, kept, message.parts.filter(({ type }) => type !== "reasoning")]));
  }
  return hash.digest("hex");
}
