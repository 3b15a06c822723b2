import type { Redactor } from "../../exporters/redaction/redactor.js";
import { warnOnce } from "../base/tell-user.js";
import { servableSteps } from "../engine/expected-steps.js";
import type { Facts } from "../session/facts.js";
import type { Session } from "../session/session.js";
import type { Track } from "../session/tracks.js";
import { decodeValue } from "../session/values/decode.js";
import { encodeValue } from "../session/values/encode.js";
import type { Serializer } from "../session/values/serializer.js";

export type Tags = Record<string, string | number | boolean>;

/** What started a turn. */
export interface TurnStart {
  input?: unknown;
  tags?: Tags;
}

export function turnFacts({ input, tags }: TurnStart, redactor: Redactor, serializers: readonly Serializer[]): Facts {
  const { json, losses } = encodeValue(input, serializers);
  const warnings = losses
    .slice(0, 1)
    .map(({ what, path }) => redactor.text(`The run's input cannot be kept whole: ${what} at ${path}.`));
  warnings.forEach(warnOnce);
  const tagTexts = Object.entries(tags ?? {}).flatMap(([key, value]) =>
    value === undefined ? [] : [[key, String(value)]],
  );
  const redactedTags = JSON.parse(redactor.text(JSON.stringify(Object.fromEntries(tagTexts))));
  return {
    input: redactor.text(json),
    tags: tags && redactedTags,
    warnings: warnings.length > 0 ? warnings : undefined,
  };
}

/** The tracks for which a function is called once each. A session with none gets one call, in which all is drift. */
export function turnsOf({ tracks }: Session): (Track | undefined)[] {
  // Calls that a server made around its turns, as in its middleware, are not the function's.
  const withInput = tracks.filter((track) => track.facts.input !== undefined);
  const turns = withInput.length > 0 ? withInput : tracks.filter((track) => servableSteps(track).length > 0);
  return turns.length > 0 ? turns : [undefined];
}

export function inputOf(track: Track | undefined, serializers: readonly Serializer[]): unknown {
  return track?.facts.input === undefined ? undefined : decodeValue(track.facts.input, serializers);
}
