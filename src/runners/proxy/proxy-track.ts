import { RewindError } from "../../base/errors.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { isModelCall } from "../../session/step-kinds.js";
import type { Track } from "../../session/tracks.js";
import { type Upstreams, upstreamsOf, upstreamUrl, vendorOfRequest } from "./routes.js";

/**
 * A session as the proxy sees it: the calls to a provider's API, from every process, as one track. Tools run for real,
 * so the calls inside them count. It has no spans and so no order log: the agent's timers and local work are unseen.
 */
export function proxyTrack(session: Session, upstreams: Upstreams): Track {
  const bases = knownBases(session, upstreams);
  const visible = session.steps.flatMap((step) => (isModelCall(step) ? step : (rebased(step, bases, upstreams) ?? [])));
  return {
    id: "proxy",
    startMs: session.tracks[0]?.startMs ?? 0,
    facts: {},
    steps: visible.map((step, seq) => ({ ...step, seq, within: undefined })),
    spans: [],
    ended: session.tracks.every(({ ended }) => ended),
    lostSpans: 0,
  };
}

export function refuseEmpty({ id }: Session, track: Track): void {
  if (track.steps.length > 0) return;
  const message = `Session "${id}" holds no call to a provider's API, so the proxy has nothing to serve.`;
  throw new RewindError("DRIFT", message, { next: { operation: "inspect", input: { session: id } } });
}

/** Where a provider's API may have been when recording, longest first. These only sort steps, and are never called. */
function knownBases({ facts, steps }: Session, upstreams: Upstreams): URL[] {
  const recorded = [...(facts.proxy ?? []), ...new Set(steps.flatMap((step) => baseOf(step) ?? []))];
  return [
    ...recorded.flatMap((address) => URL.parse(address) ?? []),
    ...Object.values(upstreams),
    ...Object.values(upstreamsOf({})),
  ].sort((a, b) => b.pathname.length - a.pathname.length);
}

function baseOf({ payload, api }: Step): string | undefined {
  const http = payload?.http;
  const url = URL.parse(http?.url ?? "");
  if (!http || !api || !url) return undefined;
  const ownPath = api.match(http.method, url)?.path.split("?")[0];
  return ownPath && url.origin + url.pathname.slice(0, url.pathname.lastIndexOf(ownPath));
}

/** Any other call to the API, such as a list of models, matches on its whole URL: so it is moved to today's base. */
function rebased(step: Step, bases: URL[], upstreams: Upstreams): Step | undefined {
  const { payload } = step;
  if (!payload?.http || !URL.canParse(payload.http.url)) return undefined;
  const { origin, pathname, search } = new URL(payload.http.url);
  const prefix = bases
    .filter((base) => base.origin === origin)
    .map((base) => base.pathname.replace(/\/+$/, ""))
    .find((candidate) => `${pathname}/`.startsWith(`${candidate}/`));
  if (prefix === undefined) return undefined;
  const path = pathname.slice(prefix.length);
  const vendor = vendorOfRequest(path, payload.requestHeaders());
  const version = (vendor.proxy?.wholePath && /\/v\d\w*$/.exec(prefix)?.[0]) || "";
  const url = upstreamUrl(upstreams, { vendor, path: version + path, search });
  return { ...step, payload: { ...payload, http: { ...payload.http, url } } };
}
