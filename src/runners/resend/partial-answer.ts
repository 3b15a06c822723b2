import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { ResponseCopy } from "../../engine/fork/live-response.js";
import type { WireRequest, WireResponse } from "../../engine/port.js";
import { APIS, identifyCall } from "../../providers/registry.js";
import { unlessUndecodable } from "../../session/exact-step.js";

/** What a live call has answered so far, for whoever waits for it. */
export class PartialAnswer {
  text = (): string => "";

  watch({ method, url, body }: WireRequest, response: WireResponse, redactor: Redactor): WireResponse {
    const api = identifyCall(method, new URL(url), String(body), APIS)?.api;
    const copy = new ResponseCopy(() => true);
    this.text = () => {
      const parts = unlessUndecodable(() => api?.parseResponse(copy.bytes() as Uint8Array))?.messages[0]?.parts ?? [];
      const said = parts.map((part) =>
        part.type === "tool_call"
          ? `Calls ${part.name}…`
          : "content" in part && part.type !== "blob"
            ? part.content
            : "",
      );
      // The last word is held back, since the start of a secret is not known for one.
      return redactor.text(said.join("\n")).replace(/(?<![!-~])[!-~]+$/, "");
    };
    return copy.watch(response);
  }
}
