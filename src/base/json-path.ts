/** Object keys and array indexes, from the root. */
export type JsonPath = (string | number)[];

/** As in `$.messages[0].content`. */
export function formatPath(path: JsonPath): string {
  const parts = path.map((part) => {
    if (typeof part === "number") return `[${part}]`;
    return /^[A-Za-z_$][\w$]*$/.test(part) ? `.${part}` : `[${JSON.stringify(part)}]`;
  });
  return `$${parts.join("")}`;
}
