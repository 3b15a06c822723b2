type Shield = <T>(work: () => T) => T;

let shield: Shield = (work) => work();

/** Whoever captures this process's HTTP calls says here how to make one that is not captured. */
export function shieldOwnTrafficWith(given: Shield): void {
  shield = given;
}

/** A store's requests are not the agent's: as steps they would be recorded without end, and blocked on replay. */
export function asOwnTraffic<T>(work: () => T): T {
  return shield(work);
}
