import type { Session } from "../session/session.js";

/** For what takes the whole session to work out, and is then asked about one step at a time. */
export function perSession<Value extends object>(make: (session: Session) => Value): (session: Session) => Value {
  const made = new WeakMap<Session, Value>();
  return (session) => {
    const value = made.get(session) ?? make(session);
    made.set(session, value);
    return value;
  };
}
