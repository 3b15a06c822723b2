import type { HeaderList } from "../../session/step.js";

/** These describe one connection, and each side of the proxy has its own. */
const HOP_BY_HOP =
  /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings|expect|host|content-length)$/i;

export function endToEnd(headers: HeaderList): HeaderList {
  return headers.filter(([name]) => !HOP_BY_HOP.test(name));
}

export function without(headers: HeaderList, unwanted: string): HeaderList {
  return headers.filter(([name]) => name.toLowerCase() !== unwanted);
}
