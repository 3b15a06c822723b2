export function installStdin(): void {}
