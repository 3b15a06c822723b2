/** One transport of the receiver, once it has its port. */
export interface Listener {
  port: number;
  /** Takes no more requests, and resolves when those in progress have been answered. */
  drain(): Promise<void>;
  /** Cuts off whoever is still connected. */
  abort(): void;
}

export function hostAndPort(host: string, port: number): string {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}
