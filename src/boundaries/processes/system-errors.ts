import { getSystemErrorMap } from "node:util";

/** libuv's number for an error such as `ENOENT`. Steps store the name, since the numbers differ between systems. */
export function errorNumber(code: string): number {
  const errors = [...getSystemErrorMap()];
  const numberOf = (wanted: string) => errors.find(([, [name]]) => name === wanted)?.[0];
  return numberOf(code) ?? numberOf("UNKNOWN") ?? -1;
}

/** An error as Node makes it for a failed system call. */
export function systemError(code: string, syscall: string): Error {
  return Object.assign(new Error(`${syscall} ${code}`), { errno: errorNumber(code), code, syscall });
}
