import type { Store } from "../../exporters/stores/store.js";
import type { Finding } from "../inspect/findings/detect.js";
import { type Baselines, MIN_PEERS } from "../inspect/findings/detectors/cost-outlier.js";
import type { SessionSummary } from "../inspect/summary.js";
import type { Session } from "../session/session.js";
import { readCatalog } from "./catalog.js";
import { examine, findingsOf } from "./findings.js";
import { listSessions } from "./listing.js";
import { readBaselines, SMALL_STORE } from "./summary-index.js";

/** The findings of one open session. In a large store, its cost is compared with what the last whole listing saved. */
export async function sessionFindings(session: Session, summary: SessionSummary, store: Store): Promise<Finding[]> {
  const examined = examine(session, summary);
  // A session that was named by its path needs no store.
  const baselines = examined.spending && (await baselinesIn(store).catch(() => undefined));
  return findingsOf(examined, baselines ?? {});
}

async function baselinesIn(store: Store): Promise<Baselines | undefined> {
  const saved = await readBaselines(store);
  if (saved) return saved;
  const { length } = (await readCatalog(store, { newest: SMALL_STORE + 1 })).entries;
  return length >= MIN_PEERS && length <= SMALL_STORE ? (await listSessions(store)).baselines : undefined;
}
