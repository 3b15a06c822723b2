import type { Redactor } from "../../exporters/redaction/redactor.js";
import { warnOnce } from "../base/tell-user.js";
import { servableSteps } from "../engine/expected-steps.js";
import { startUpAnswers } from "../engine/scope.js";
import type { Facts } from "../session/facts.js";
import type { Session } from "../session/session.js";
import type { Track } from "../session/tracks.js";
import { answerIn } from "../session/turn-text.js";
import { selectTurn, turnsOf } from "../session/turns.js";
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
  const [loss] = losses;
  const warning = loss && redactor.text(`The run's input cannot be kept whole: ${loss.what} at ${loss.path}.`);
  if (warning) warnOnce(warning);
  const asText = (_: string, value: unknown) => (value === tags || value === undefined ? value : String(value));
  const storedTags = tags && JSON.parse(redactor.text(JSON.stringify(tags, asText)));
  const answers = [...startUpAnswers()].map((entry) => entry.map((text) => redactor.text(text)));
  const startUp = answers.length > 0 ? Object.fromEntries(answers) : undefined;
  return { input: redactor.text(json), tags: storedTags, startUp, warnings: warning ? [warning] : undefined };
}

export function answerFacts(result: unknown, redactor: Redactor): Facts {
  const answer = answerIn(result);
  return { answer: answer && redactor.text(answer) };
}

/** The tracks for which a function is called once each: all the turns, or the one with the number `only`. */
export function turnsToRun(session: Session, only?: number): Track[] {
  // Calls that a server made around its turns, as in its middleware, are not the function's.
  const turns = only === undefined ? turnsOf(session) : [selectTurn(session, only)];
  if (turns.length > 0) return turns.map(({ track }) => track);
  return session.tracks.filter((track) => servableSteps(track).length > 0);
}

export function inputOf(track: Track | undefined, serializers: readonly Serializer[]): unknown {
  return track?.facts.input === undefined ? undefined : decodeValue(track.facts.input, serializers);
}
