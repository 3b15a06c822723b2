/** Python's HTTP requests and tools. */

import { allowsBody, currentPort, type Port, type SendLive, type WireRequest } from "../../engine/port.js";
import { isOwnServer } from "../guard/run-network.js";
import { sendRequest } from "../send-request.js";
import { captureFrameworkTool } from "../tools/capture-tool.js";
import type { Handlers, Message, RemoteCall, Reply } from "./remote-call.js";

/** The client sets these anew for an edited request. */
const FRAMING = /^(host|content-length|transfer-encoding)$/i;

export const calls: Handlers = {
  async exchange({ method, url, headers, bytes }, { port, call }) {
    const body = bytes.length > 0 ? bytes : undefined;
    const request = { method, url, headers, body, signal: call.aborted.signal };
    const send = sender(call, method, port);
    const response = await (isOwnServer(new URL(url), port) ? send() : sendRequest(request, port, send));
    const read = async () => {
      const chunk = await response.body?.read();
      return chunk ? { bytes: chunk } : { done: true };
    };
    call.followUps = { read, close: () => void response.body?.cancel() };
    return { head: response.head, done: !response.body };
  },

  async tool({ name, input, yields }, { port, call, nameScope }) {
    const jsonOf = ({ json, losses }: Message): string => {
      const lost = [...new Set<string>(losses)].join(", ");
      if (lost)
        port.warn(
          `The result of tool ${name} cannot be kept whole. Replay gives the text of each ${lost} in its place.`,
        );
      return json;
    };
    async function* items(): AsyncGenerator<string> {
      for (let item = await call.need(); !item.done; item = await call.need()) yield jsonOf(item);
    }
    const body = () =>
      call.need(nameScope(currentPort() as Port)).then((answer) => (yields ? items() : jsonOf(answer)));
    const invocation = { name, input, isEncoded: true, signal: call.aborted.signal };
    const result = await captureFrameworkTool(invocation, body);
    if (!yields) return { json: result };

    // An answer that a fork makes up may be one value.
    const iterator = typeof result === "string" ? [result].values() : result;
    const read = async () => {
      const { done, value } = await iterator.next();
      return { done, json: value };
    };
    call.followUps = { read, close: () => void iterator.return?.(undefined) };
    return {};
  },
};

function sender(call: RemoteCall, method: string, { callTimeout }: Port): SendLive {
  const read = async () => {
    const { done, bytes } = await call.need();
    return done ? undefined : bytes;
  };
  return async (edited) => {
    const { head } = await call.need({ sends: true, ...(edited && editedRequest(edited, callTimeout)) });
    return { head, body: allowsBody(edited?.method ?? method, head.status) ? { read, cancel() {} } : undefined };
  };
}

/** A call that blocks its thread cannot be cancelled from outside, so its client is given the time limit. */
function editedRequest({ method, url, headers, body = "" }: WireRequest, timeout: number): Reply {
  return { method, url, headers: headers.filter(([name]) => !FRAMING.test(name)), bytes: Buffer.from(body), timeout };
}
