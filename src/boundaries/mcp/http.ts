/** MCP over Streamable HTTP. Each request is a tool step, as over stdio, and the client's HTTP response is made from it. */
import { asObject } from "../../base/json.js";
import {
  isLoopback,
  isOwnCall,
  outsideRuns,
  type Port,
  type SendLive,
  type WireRequest,
  type WireResponse,
} from "../../engine/port.js";
import { headerValue } from "../../session/exact-step.js";
import type { HeaderList } from "../../session/step.js";
import { fromFetchResponse } from "../fetch/responses.js";
import { EVENTS, Reply, readMessages, refusalOf } from "./http-reply.js";
import {
  INITIALIZED,
  isDiscovery,
  type Message,
  opensMcp,
  parseMessage,
  rememberDiscovery,
  requestStep,
} from "./messages.js";

const SESSION = "mcp-session-id";
const JSON_TYPE = "application/json";

/** The sessions that were served, by the id that their client was given. A fork opens a real one if it needs it. */
const served = new Map<string, { opening: WireRequest; real?: Promise<string | undefined> }>();

/** Nothing for a request that is not MCP. */
export function mcpResponse(request: WireRequest, port: Port, sendLive: SendLive): Promise<WireResponse> | undefined {
  const header = (name: string) => headerValue(request.headers, name);
  const isInSession = (header(SESSION) ?? header("mcp-protocol-version")) !== undefined;
  const acceptsEvents = header("accept")?.includes(EVENTS);
  if (!port.hasFullCapture || !(isInSession || acceptsEvents) || port.wasPlainHttp(request.url)) return undefined;
  const message = messageIn(request);
  // The older transport answers on a stream of its own, and its requests stay HTTP steps.
  const isMcp = message
    ? acceptsEvents && (isInSession || opensMcp(message) || message.method === "tools/call")
    : isInSession;
  if (!isMcp || (!message && !/^(GET|DELETE)$/.test(request.method))) return undefined;
  const endpoints = port.stateFor("mcp endpoints", () => new Set<string>());
  if (request.method === "GET" && !(acceptsEvents && endpoints.has(request.url))) return undefined;
  endpoints.add(request.url);

  const session = served.get(header(SESSION) ?? "");
  const send = () => outsideRuns(() => sendForReal(request, sendLive));
  if (message?.method && message.id !== undefined) return respond(request, message, port, send);
  if (request.method === "GET") return listen(request, port, session ? undefined : send);
  if (message && !message.method) {
    const { result, error } = message;
    port.invoke({ kind: "tool", name: "mcp:reply", input: error ? { error } : { result }, arrived: true }, () => null);
  }
  const isReal = session ? session.real : !port.isReplaying || port.unrecorded("connection") === "allow";
  return isReal
    ? send()
    : Promise.resolve({ head: { status: message ? 202 : 200, statusText: "", headers: [["content-length", "0"]] } });
}

/** For a client that connects outside any run. See `rememberDiscovery`. */
export function watchDiscovery(url: unknown, body: unknown, response: Promise<Response>): void {
  const message =
    typeof body === "string" && body.length < 10_000 && body.includes('"jsonrpc"') ? parseMessage(body) : undefined;
  // A live call is made outside its run too, and has been dealt with.
  if (!message || !isDiscovery(message) || isOwnCall()) return;
  const remember = ({ id, method, result }: Message) =>
    id === message.id && !method && rememberDiscovery(addressOf(String(url)), message, result);
  response.then((given) => readMessages(fromFetchResponse(given.clone()), remember)).catch(() => {});
}

function messageIn({ method, body }: WireRequest): Message | undefined {
  const opening = method === "POST" && body ? Buffer.from(body) : undefined;
  return opening?.includes('"jsonrpc"') ? parseMessage(opening.toString()) : undefined;
}

/** Without its query, which may hold a key, and without a loopback port. */
function addressOf(address: string): string {
  const { hostname, origin, pathname } = new URL(address);
  return (isLoopback(hostname) ? "localhost" : origin) + pathname;
}

async function sendForReal(request: WireRequest, sendLive: SendLive): Promise<WireResponse> {
  const session = served.get(headerValue(request.headers, SESSION) ?? "");
  if (!session) return sendLive();
  const inSession = (one: WireRequest, id: string | undefined): WireRequest => {
    const headers = one.headers.filter(([name]) => ![SESSION, "content-length"].includes(name.toLowerCase()));
    return { ...one, headers: id === undefined ? headers : [...headers, [SESSION, id]] };
  };
  const open = async () => {
    const opened = await sendLive({ ...inSession(session.opening, undefined), signal: undefined });
    await readMessages(opened, () => {});
    const id = headerValue(opened.head.headers, SESSION);
    await readMessages(await sendLive({ ...inSession(request, id), body: JSON.stringify(INITIALIZED) }), () => {});
    return id;
  };
  session.real ??= open();
  return sendLive(inSession(request, await session.real));
}

/** The messages that come beside the answers are numbered by the request that they came with. */
function incomingFor(port: Port, what: string, isLive: boolean) {
  const counts = port.stateFor("mcp requests", () => new Map<string, number>());
  const name = port.tool ? "inner" : what;
  counts.set(name, (counts.get(name) ?? 0) + 1);
  return port.incoming<Message>(`mcp:during ${name} ${counts.get(name)}`, isLive);
}

function respond(
  request: WireRequest,
  message: Message,
  port: Port,
  send: () => Promise<WireResponse>,
): Promise<WireResponse> {
  const { id, method, params } = message;
  const reply = new Reply(request.signal);
  const address = addressOf(request.url);
  const typeFact = (live: string) => port.fact("mcp answers in", live);
  let isLive = false;
  const live = () => {
    isLive = true;
    return new Promise((resolve, reject) => {
      const take = (one: Message) =>
        incoming.hear(() => {
          if (one.method || one.id !== id) return one;
          return void (one.error ? reject(Object.assign(new Error(), one.error)) : resolve(one.result));
        });
      const read = async (response: WireResponse) => {
        const { head } = response;
        if (head.status >= 300) throw await refusalOf(response, port);
        reply.head = {
          ...head,
          headers: head.headers.filter(([name]) => !/^(content-(length|encoding)|transfer-encoding)$/i.test(name)),
        };
        typeFact(reply.isStream ? EVENTS : JSON_TYPE);
        await readMessages(response, take);
        throw new Error("The MCP server ended its response without an answer.");
      };
      send()
        .then(read)
        .catch((error) => incoming.hear(() => void reject(error)));
    });
  };
  const result = requestStep(port, message, { label: address, address }, live);
  const incoming = incomingFor(port, String(method === "tools/call" ? params?.name : method), isLive);
  if (!isLive) {
    const session = method === "initialize" ? `replayed-${served.size + 1}` : undefined;
    if (session) served.set(session, { opening: request });
    reply.head = {
      status: 200,
      statusText: "OK",
      headers: [["content-type", typeFact(EVENTS)], ...(session ? [[SESSION, session]] : [])] as HeaderList,
    };
  }
  const { progressToken } = asObject(params?._meta);
  incoming.listen((one) =>
    reply.write(one.method === "notifications/progress" ? { ...one, params: { ...one.params, progressToken } } : one),
  );
  const answer = (outcome: Partial<Message>) => reply.end({ jsonrpc: "2.0", id, ...outcome });
  result.then(
    (value) => answer({ result: value }),
    (error) =>
      typeof error?.code === "number" && error.name === "Error"
        ? answer({ error: { ...error, message: error.message } })
        : reply.fail(error),
  );
  return reply.response;
}

/** The stream on which a server says what belongs to no request. */
async function listen(request: WireRequest, port: Port, send?: () => Promise<WireResponse>): Promise<WireResponse> {
  const incoming = incomingFor(port, "stream", send !== undefined);
  const response = await send?.();
  if (response && response.head.status !== 200) return response;
  const reply = new Reply(request.signal);
  reply.head = { status: 200, statusText: "OK", headers: [["content-type", EVENTS]] };
  incoming.listen((message) => reply.write(message));
  if (response) {
    const reading = outsideRuns(() => readMessages(response, (message) => incoming.hear(() => message)));
    reading.then(
      () => incoming.hear(() => void reply.end()),
      (error) => reply.fail(error),
    );
  }
  return reply.start();
}
