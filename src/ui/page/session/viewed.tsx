/** The session that is open, for all that is drawn inside its page. */
import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import type { RowId } from "../../../inspect/row-id.js";
import { hrefWith, type Route } from "../route.js";
import { type Reply, useAnswer } from "../server.js";

export type VersionedView = NonNullable<Reply<"overview">>;

export const Viewed = createContext({} as { view: VersionedView; query: Route["query"] });

/** Asks about the session, and again whenever it has changed. */
export function useSessionAnswer<Name extends "agent" | "checkup" | "files" | "health" | "turns">(name: Name) {
  const { session, version, isPartial } = useContext(Viewed).view;
  return useAnswer(name, { session: session.id }, { version, isHeld: isPartial });
}

/** A link to a step or a group by its span, which goes on naming it when the numbers shift. */
export function RowLink({ id, ...attributes }: { id: RowId; class?: string; children: ComponentChildren }) {
  const span = useContext(Viewed).view.rows.find((row) => row.id === id)?.span;
  return <a href={hrefWith({ view: undefined, span })} {...attributes} />;
}
