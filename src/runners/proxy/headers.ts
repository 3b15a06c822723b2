import type { HeaderList } from "../../session/step.js";

export function without(headers: HeaderList, unwanted: string): HeaderList {
  return headers.filter(([name]) => name.toLowerCase() !== unwanted);
}
