import type { Attributes } from "../../exporters/span.js";
import { GenAi } from "../conventions/gen-ai-attributes.js";
import type { Session } from "../session/session.js";
import { isModelCall } from "../session/step-kinds.js";

/** Values by key. A session of many spans can have several for one key. */
export type SessionAttributes = Record<string, string[]>;

/** The attributes that people find a session by, and the other spellings of each. */
const USUAL: Record<string, string[]> = {
  "user.id": [
    "enduser.id",
    "langfuse.user.id",
    "traceloop.association.properties.user_id",
    "ai.telemetry.metadata.userId",
  ],
  "session.id": ["langfuse.session.id", "gen_ai.conversation.id"],
  "service.name": [],
  "service.version": [],
  "deployment.environment.name": ["deployment.environment"],
  "gen_ai.agent.name": [],
};
const FROM_STEPS = ["model", "provider", "tool", "site"];

export function isUsualKey(key: string): boolean {
  return Object.hasOwn(USUAL, key) || FROM_STEPS.includes(key);
}

/** Its tags and the usual attributes: few enough to keep in an index. */
export function usualAttributes(session: Session): SessionAttributes {
  const { steps, tracks } = session;
  const calls = steps.filter(isModelCall);
  const pairs = [
    ...tracks.flatMap(({ facts }) => Object.entries(facts.tags ?? {})),
    ...Object.entries(USUAL).flatMap(([key, others]) =>
      attributeValues(session, key, ...others).map((value) => [key, value]),
    ),
    ...calls.flatMap(({ name, vendor }) => [
      ["model", name],
      ["provider", vendor],
    ]),
    ...attributeValues(session, GenAi.responseModel).map((name) => ["model", name]),
    ...steps.flatMap(({ kind, name, site }) => [
      ["tool", kind === "tool" ? name : undefined],
      ["site", site],
    ]),
  ];
  const found = new Map<string, Set<string>>();
  for (const [key = "", value] of pairs)
    if (value !== undefined) found.set(key, (found.get(key) ?? new Set()).add(value));
  return Object.fromEntries([...found].map(([key, values]) => [key, [...values]]));
}

/** On any span or resource. */
export function attributeValues({ spans }: Session, ...keys: string[]): string[] {
  const valuesIn = (attributes: Attributes) =>
    keys.flatMap((key) => (Object.hasOwn(attributes, key) ? attributes[key] : []));
  return [
    ...new Set(
      spans.flatMap(({ attributes, resource }) => [...valuesIn(attributes), ...valuesIn(resource)]).map(String),
    ),
  ];
}
