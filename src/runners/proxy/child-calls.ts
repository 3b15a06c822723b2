/** Records the model calls that come through the proxy from the agent's commands, as a track for each command. */

import { once } from "node:events";
import type { IncomingMessage, Server } from "node:http";
import { messageOf } from "../../base/errors.js";
import { warnUser } from "../../base/tell-user.js";
import { allowsBody, type WireRequest, type WireResponse } from "../../engine/http/wire.js";
import { APIS } from "../../providers/registry.js";
import { learnNestedKeys, learnProjectKeys } from "../../session/learn-credentials.js";
import type { Channel } from "../command/channel.js";
import { type OpenedRun, openRun } from "../open-run.js";
import type { RecordTarget } from "../track-file.js";
import { type ChildRoute, readRoutes } from "./child-routes.js";
import { forwardingServer, type Routed, requestUpstream } from "./forward.js";
import { headersOf, readContent, writeResponse } from "./messages.js";

export class ChildCalls {
  readonly server: Server;
  private readonly runs = new Map<string, OpenedRun>();
  private readonly pending = new Set<Promise<void>>();
  private routes: Record<string, ChildRoute> = {};
  private isEnding = false;

  constructor(
    private readonly channel: Channel,
    private readonly into: RecordTarget,
    private readonly env: NodeJS.ProcessEnv,
  ) {
    // The routes are remembered, since the agent may empty the temporary folder.
    const routes = () => (this.routes = { ...this.routes, ...readRoutes(channel.folder) });
    this.server = forwardingServer(routes, (routed) => this.intercept(routed));
  }

  /** Waits for the calls that are under way, and ends the tracks. */
  async end(): Promise<void> {
    this.isEnding = true;
    while (this.pending.size > 0) await Promise.all(this.pending);
    for (const { end } of this.runs.values()) end();
  }

  private intercept(routed: Routed<ChildRoute>): boolean {
    const { request, response, url } = routed;
    // The next request then opens a connection, which the guardian takes.
    if (this.isEnding) response.shouldKeepAlive = false;
    const isModelCall = APIS.some((api) => api.match(request.method ?? "", url));
    const answering = (isModelCall ? this.record(routed) : once(response, "close"))
      .then(
        () => {},
        // When the provider's connection broke, so does ours: the client then retries, and fails, as it would have.
        () => void response.destroy(),
      )
      .finally(() => this.pending.delete(answering));
    this.pending.add(answering);
    return isModelCall;
  }

  private async record({ route, url, request, response }: Routed<ChildRoute>): Promise<void> {
    const disconnect = new AbortController();
    response.once("close", () => disconnect.abort());
    const content = await readContent(request, warnUser);
    const wire = { method: request.method ?? "POST", url: url.href, ...content, signal: disconnect.signal };
    const send = () => sendAsCommand(route, wire);
    const run = this.runFor(route);
    await writeResponse(response, await (run ? run.exchange(wire, { run }, send) : send()));
  }

  /** Nothing if the track cannot be started. The call is then only passed on. */
  private runFor({ step, secrets }: ChildRoute) {
    const { channel, into } = this;
    const key = `${step.track} ${step.seq}`;
    try {
      const { rules, roots } = channel.readPlan();
      const host = {
        apis: APIS,
        env: { ...this.env, ...secrets },
        facts: { insideTool: true, insideStep: step },
        report: channel.post.bind(channel),
      };
      const opened = this.runs.get(key) ?? openRun({ mode: { kind: "record", into }, rules }, undefined, host);
      if (!this.runs.has(key)) learnNestedKeys(roots, opened.run.redactor);
      this.runs.set(key, opened);
      opened.run.redactor.addRules(rules);
      learnProjectKeys(roots, opened.run.redactor);
      return opened.run;
    } catch (error) {
      channel.post({ type: "failed", message: `a command's model call was not recorded (${messageOf(error)})` });
      return undefined;
    }
  }
}

async function sendAsCommand(route: ChildRoute, { method, url, headers, body, signal }: WireRequest) {
  // The command may accept a coding that we cannot undo, and secrets in such an answer could not be found.
  const sent = Object.fromEntries(headers.filter(([name]) => name !== "accept-encoding"));
  const upstream = requestUpstream(route, new URL(url), { method, headers: sent, signal });
  // An error after the head has come also breaks the body, which reports it.
  const [answer]: IncomingMessage[] = await once(upstream.on("error", () => {}).end(body), "response");
  return responseOf(method, answer as IncomingMessage);
}

function responseOf(method: string, answer: IncomingMessage): WireResponse {
  const head = { status: answer.statusCode ?? 502, statusText: answer.statusMessage ?? "", headers: headersOf(answer) };
  const chunks = answer[Symbol.asyncIterator]();
  const body = { read: async () => (await chunks.next()).value, cancel: () => void answer.destroy() };
  return { head, body: allowsBody(method, head.status) ? body : undefined };
}
