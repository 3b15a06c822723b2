export function installNodeHttp(): void {}
