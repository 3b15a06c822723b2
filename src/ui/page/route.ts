import { useEffect, useState } from "preact/hooks";

export type Query = Record<string, string | number | undefined>;

/** The whole state of a view is in the fragment, as in `#/sessions/first?step=3&tab=raw`, which works from a file too. */
export interface Route {
  path: string[];
  query: Record<string, string | undefined>;
}

export function href(path: string[], query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  const search = String(new URLSearchParams(given.map(([key, value]) => [key, String(value)])));
  return `#/${path.map(encodeURIComponent).join("/")}${search && `?${search}`}`;
}

export function sessionHref(id: string, query?: Query): string {
  return href(["sessions", id], query);
}

export function compareHref(a: string, b: string): string {
  return href(["compare"], { a, b });
}

/** The present view with some of its query changed. */
export function hrefWith(changes: Query): string {
  const { path, query } = currentRoute();
  return href(path, { ...query, ...changes });
}

/** Adds nothing to the history, so that Back leaves the view and does not retrace each key. */
export function setQuery(changes: Query): void {
  history.replaceState(null, "", hrefWith(changes));
  dispatchEvent(new Event("hashchange"));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = () => setRoute(currentRoute());
    update();
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · rewind-otel`;
  }, [title]);
}

function currentRoute(): Route {
  const [, path = "", search] = /^#?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { path: path.split("/").filter(Boolean).map(decoded), query: Object.fromEntries(new URLSearchParams(search)) };
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}
