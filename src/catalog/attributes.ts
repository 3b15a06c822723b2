/** The attributes by which sessions can be filtered. */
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

export function spellingsOf(key: string): string[] {
  return [key, ...((Object.hasOwn(USUAL, key) && USUAL[key]) || [])];
}

/** A session's tags and the usual attributes, which are few enough to keep in an index. */
export function usualAttributes(session: Session): SessionAttributes {
  const found = new Map<string, Set<string>>();
  const add = (key: string, value: string | undefined) => {
    if (value !== undefined) found.set(key, (found.get(key) ?? new Set<string>()).add(value));
  };
  for (const { facts } of session.tracks) for (const [key, value] of Object.entries(facts.tags ?? {})) add(key, value);
  for (const key of Object.keys(USUAL)) {
    for (const value of attributeValues(session, ...spellingsOf(key))) add(key, value);
  }
  for (const step of session.steps) {
    if (isModelCall(step)) add("model", step.name);
    if (isModelCall(step)) add("provider", step.vendor);
    if (step.kind === "tool") add("tool", step.name);
    add("site", step.site);
  }
  for (const model of attributeValues(session, GenAi.responseModel)) add("model", model);
  return Object.fromEntries([...found].map(([key, values]) => [key, [...values]]));
}

/** The values of these keys on any span or resource, with repeats. */
export function attributeValues({ spans }: Pick<Session, "spans">, ...keys: string[]): string[] {
  const values: unknown[] = [];
  for (const { attributes, resource } of spans) {
    for (const key of keys) if (Object.hasOwn(attributes, key)) values.push(attributes[key]);
    for (const key of keys) if (Object.hasOwn(resource, key)) values.push(resource[key]);
  }
  return values.flat().map(String);
}
