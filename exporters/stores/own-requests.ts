/**
 * Keeps a store's own HTTP requests out of recordings. As steps they would be recorded without end, and blocked on
 * replay. The code that captures requests is in a higher layer, so it registers its way of exempting them here.
 */
type Exempt = <T>(work: () => T) => T;

let exempt: Exempt = (work) => work();

export function exemptOwnRequestsWith(given: Exempt): void {
  exempt = given;
}

export function asOwnRequest<T>(work: () => T): T {
  return exempt(work);
}
