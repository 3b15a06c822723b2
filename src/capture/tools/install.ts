export function installTools(_root: string): void {}
