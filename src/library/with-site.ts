import { inScope, scopeForCall } from "../engine/scope.js";

/** Names the calls made inside `work`. The name shows in timelines and drift reports, and selects steps. */
export function withSite<T>(site: string, work: () => T): T {
  const scope = scopeForCall();
  return scope ? inScope({ ...scope, site }, work) : work();
}
