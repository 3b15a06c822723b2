import { useEffect, useLayoutEffect, useState } from "preact/hooks";

export type Query = Record<string, string | number | undefined>;

/** The whole state of a view is in the fragment, as in `#/sessions/first?span=9f3a&tab=raw`, which works from a file too. */
export interface Route {
  path: string[];
  query: Record<string, string | undefined>;
}

const WRITE_EVERY_MS = 150;

let fragment = location.hash;
let writing: ReturnType<typeof setTimeout> | undefined;
let onChange: (() => void) | undefined;

// This comes with each link and each Back, and sooner than `hashchange`, which a late write could overtake.
addEventListener("popstate", () => {
  fragment = location.hash;
  onChange?.();
});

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
  replaceRoute(hrefWith(changes));
}

export function replaceRoute(to: string): void {
  fragment = to;
  onChange?.();
  if (writing === undefined) writeAddress();
}

/** A handler that keeps a field's value in the query, under `name`. `changes` are made with it. */
export function toQuery(name: string, changes?: Query) {
  return (event: { currentTarget: { value: string } }) => setQuery({ [name]: event.currentTarget.value, ...changes });
}

/** Browsers ignore a page that changes its address as fast as a held key repeats, so the address may lag a moment. */
function writeAddress(): void {
  const isBehind = location.hash !== fragment;
  if (isBehind) history.replaceState(history.state, "", fragment);
  writing = isBehind ? setTimeout(writeAddress, WRITE_EVERY_MS) : undefined;
}

/** For the one component at the top. */
export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useLayoutEffect(() => {
    onChange = () => setRoute(currentRoute());
  }, []);
  return route;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · rewind-otel`;
  }, [title]);
}

function currentRoute(): Route {
  const [, path = "", search] = /^#?([^?]*)\??(.*)$/s.exec(fragment) ?? [];
  return { path: path.split("/").filter(Boolean).map(decoded), query: Object.fromEntries(new URLSearchParams(search)) };
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}
