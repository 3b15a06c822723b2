/** How an operation opens the session that its input names. */
import { describeDamage } from "../../exporters/format/session-reader.js";
import { openSession, selectorOf } from "../catalog/locate.js";
import { describeSteps } from "../inspect/row-id.js";
import { readSession, refuseAltered, type Session } from "../session/session.js";
import type { OperationContext } from "./operation.js";

/** Opens a session whatever its integrity, with the context's cache and APIs. */
export async function openSelected(selector: string, { store, cache, apis }: OperationContext): Promise<Session> {
  if (cache) return (await cache.current(selector)).session;
  const session = await openSession(selector, store);
  return apis ? readSession(session.files, apis) : session;
}

/** An altered session may be looked at, but never without a warning. */
export async function openForReading(selector: string, context: OperationContext): Promise<Session> {
  const session = await openSelected(selector, context);
  if (context.refuseAltered) refuseAltered(session);
  if (session.integrity.state === "altered") {
    const message = `Session "${session.id}" was altered, so steps may be missing. ${describeDamage(session.integrity)}.`;
    const past = session.steps.flatMap(({ step, span }) => (span.unverified ? step : []));
    const unverified = past.length > 0 ? ` Unverified, since read past the damage: ${describeSteps(past)}.` : "";
    context.onEvent({ type: "warning", message: message + unverified });
  }
  return session;
}

/** With the selector that advice should use to name the session again, as `selectStep` takes it. */
export async function openWithSelector(given: string, context: OperationContext) {
  const session = await openForReading(given, context);
  return { session, selector: selectorOf(session, context.store) };
}

/** Makes the `run` of an operation that only shows something of the session which its input names. */
export function onSession<Input extends { session: string }, Result>(
  show: (session: Session, input: Input, options: { selector: string }) => Result | Promise<Result>,
) {
  return async (input: Input, context: OperationContext): Promise<Result> => {
    const { session, selector } = await openWithSelector(input.session, context);
    return show(session, input, { selector });
  };
}
