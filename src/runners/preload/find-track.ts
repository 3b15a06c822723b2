import { isDeepStrictEqual } from "node:util";
import type { ProcessIdentity } from "../../session/facts.js";
import type { Track } from "../../session/tracks.js";
import type { Channel } from "../command/channel.js";

export interface FoundTrack {
  track?: Track;
  /** Asked before the first step is served. False when another process has taken the track. */
  confirm(): boolean;
}

/**
 * The recorded process that this one stands for: by entry script, then by arguments and spawn order. A script that the
 * recording does not know may be the agent under a new name, or just a helper: it borrows the first free track, and
 * takes it only when it makes a call.
 */
export function findTrack(tracks: Track[], identity: ProcessIdentity, channel: Channel): FoundTrack {
  const eligible = tracks.filter((track) => !track.facts.insideTool);
  const likeness = ({ facts }: Track) =>
    Number(isDeepStrictEqual(facts.process?.args, identity.args)) * 2 +
    Number(facts.process?.lineage === identity.lineage);
  const ranked = eligible.sort((a, b) => likeness(b) - likeness(a));

  const sameScript = ranked.filter(({ facts }) => facts.process?.entry === identity.entry);
  if (sameScript.length > 0) return { track: sameScript.find(({ id }) => channel.claim(id)), confirm: () => true };

  const track = ranked.find(({ id, steps }) => steps.length > 0 && !channel.isClaimed(id));
  let owned = false;
  return { track, confirm: () => (owned ||= track !== undefined && channel.claim(track.id)) };
}
