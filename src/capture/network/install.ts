import type { Channel } from "../channel.js";
export function installNetworkGuard(_options: { channel?: Channel; allowHosts?: string[] }): void {}
