import { SOME_COMMAND } from "../../../base/advice.js";
import { commandLine } from "../../../base/command-line.js";
import { safeText } from "../../../base/safe-text.js";
import { useKept } from "../back.js";
import { useCompleted } from "../commands.js";
import { Empty, Filtered, Notices, Page } from "../parts/layout.js";
import { Button, Command } from "../parts/text.js";
import { compareHref, type Route, setQuery, useTitle } from "../route.js";
import { useAnswer } from "../server.js";
import { Filters, filterOf, isFiltered } from "./filters.js";
import { SessionTable } from "./session-table.js";

const POLL_MS = 1500;
const PAGE_SIZE = 100;

export function SessionsPage({ query }: { query: Route["query"] }) {
  useTitle("Sessions");
  const filter = filterOf(query);
  const limit = Number(query.limit ?? PAGE_SIZE);
  const options = { everyMs: () => POLL_MS, delayMs: 250 };
  const loaded = useAnswer("sessionTree", { ...filter, limit }, options);
  const [picked, setPicked] = useKept<string[]>("picked", []);
  const pick = (id: string) =>
    setPicked(picked.includes(id) ? picked.filter((one) => one !== id) : [...picked.slice(-1), id]);
  const [a, b] = picked;
  const showMore = () => setQuery({ limit: limit + PAGE_SIZE });

  return (
    <Page>
      <div class="page-head">
        <div class="heading">
          <h1>Sessions</h1>
          <p class="muted">{safeText(loaded.data?.store ?? "")}</p>
        </div>
        {a && b ? (
          <a class="button primary" href={compareHref(a, b)}>
            Compare these two
          </a>
        ) : (
          a && <span class="muted">Tick another to compare</span>
        )}
      </div>
      <Filters query={query} />
      <Filtered loaded={loaded}>
        {({ branches, hasMore, unreadable }) => (
          <>
            <Notices tone="warn" of={unreadable.map(({ id, reason }) => `Session "${id}" cannot be read: ${reason}`)} />
            {branches.length > 0 && (
              <SessionTable {...{ branches, picked, pick }} byFinding={Boolean(filter.finding)} />
            )}
            {branches.length === 0 && (isFiltered(query) ? <Empty title="No session matches" /> : <NoSessions />)}
            {hasMore && <Button class="fold" label="Show older sessions" onClick={showMore} />}
          </>
        )}
      </Filtered>
    </Page>
  );
}

function NoSessions() {
  const completed = useCompleted();
  return (
    <Empty title="No sessions yet">
      <p>Record one into this store, and it appears here as it runs.</p>
      <Command text={completed(commandLine("record", "--", ...SOME_COMMAND))} />
    </Empty>
  );
}
