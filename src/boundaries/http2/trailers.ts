/** A step has one list of response headers, so trailers are added to it, under names that no header can have. */
import type { HeaderList, ResponseHead } from "../../session/step.js";
import { headerFields, headerList } from "../header-forms.js";

const PREFIX = ":trailer:";

/** Call it before the body ends. */
export function addTrailers(head: ResponseHead, trailers: object): void {
  for (const [name, value] of headerList(trailers)) head.headers.push([PREFIX + name, value]);
}

export function headersOf({ headers }: ResponseHead): Record<string, string | string[]> {
  return headerFields(headers.filter(([name]) => !name.startsWith(PREFIX)));
}

export function trailersOf({ headers }: ResponseHead): Record<string, string | string[]> {
  const trailers: HeaderList = headers.filter(([name]) => name.startsWith(PREFIX));
  return headerFields(trailers.map(([name, value]) => [name.slice(PREFIX.length), value]));
}
