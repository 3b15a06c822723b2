export interface Runner {
  run(plan: never): Promise<unknown>;
}
