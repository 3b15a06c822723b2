import { counted, grouped, localTime, SEPARATOR } from "../../../base/quantities.js";
import { atRow } from "../../../inspect/row-id.js";
import type { Triage, TriageGroup } from "../../../operations/triage.js";
import { useCompleted } from "../commands.js";
import { Badge } from "../parts/badges.js";
import { findingHref } from "../parts/findings.js";
import { Empty, Filtered, Page } from "../parts/layout.js";
import { usePaged } from "../parts/paged.js";
import { Command, Link, Text } from "../parts/text.js";
import { href, type Route, useTitle } from "../route.js";
import { useAnswer } from "../server.js";
import { Filters, filterOf } from "./filters.js";

const POLL_MS = 5000;

export function TriagePage({ query }: { query: Route["query"] }) {
  useTitle("Triage");
  const filter = filterOf(query);
  const loaded = useAnswer("triage", filter, { everyMs: () => POLL_MS, delayMs: 250 });
  return (
    <Page>
      <div class="heading">
        <h1>Triage</h1>
        <p class="muted">What went wrong, grouped by cause. Forks are left out.</p>
      </div>
      <Filters query={query} />
      <Filtered loaded={loaded}>{(triage) => <Groups triage={triage} query={query} />}</Filtered>
    </Page>
  );
}

function Groups({ triage: { sessions, affected, groups }, query }: { triage: Triage; query: Route["query"] }) {
  const { shown, more } = usePaged(groups, "cause");
  if (sessions === 0) return <Empty title="No sessions to look at" />;
  if (affected === 0) return <Empty title={`No findings in ${counted(sessions, "session")}`} />;
  return (
    <>
      <h2 class="rule" aria-live="polite">
        Findings in {grouped(affected)} of {counted(sessions, "session")}, with {counted(groups.length, "cause")}
      </h2>
      {shown.map((group) => (
        <Group key={group.id} group={group} query={query} />
      ))}
      {more}
    </>
  );
}

function Group({ group, query }: { group: TriageGroup; query: Route["query"] }) {
  const completed = useCompleted();
  const { id, kind, title, sessions, count, recovered, firstSeen, lastSeen, example, next } = group;
  const facts = [
    count > sessions.length && counted(count, "time"),
    recovered > 0 && `${grouped(recovered)} recovered`,
    `first seen ${localTime(firstSeen)}`,
    `last seen ${localTime(lastSeen)}`,
  ];
  return (
    <section class="card cause">
      <h3>
        <Badge tone={recovered === sessions.length ? "warn" : "bad"}>{kind}</Badge> <Text>{title}</Text>
      </h3>
      <p class="block">
        <a href={href(["sessions"], { ...query, finding: id })}>{counted(sessions.length, "session")}</a>, such as{" "}
        <Link to={findingHref(example.session, example.step)}>{example.session + atRow(example.step)}</Link>
        <span class="muted">{SEPARATOR + facts.filter(Boolean).join(SEPARATOR)}</span>
      </p>
      <div class="pair">
        {next.map((command) => (
          <Command key={command} text={completed(command)} />
        ))}
      </div>
    </section>
  );
}
