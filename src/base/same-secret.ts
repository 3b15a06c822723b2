import { hash, timingSafeEqual } from "node:crypto";

/** Digests all have the same length, so the time taken reveals neither the secret nor its length. */
export function isSameSecret(given: string, secret: string): boolean {
  return timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", secret, "buffer"));
}
