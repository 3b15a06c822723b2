import { useState } from "preact/hooks";
import { counted } from "../../../base/quantities.js";
import { safeText } from "../../../base/safe-text.js";
import { Await, Empty, Notices, Stack } from "../parts/layout.js";
import { Button, Command } from "../parts/text.js";
import { compareHref, type Route, setQuery, toQuery, useTitle } from "../route.js";
import { ask, useAnswer } from "../server.js";
import { useLoad } from "../use-load.js";
import { SessionTable } from "./session-table.js";

const POLL_MS = 1500;
const PAGE_SIZE = 100;

export function SessionsPage({ query }: { query: Route["query"] }) {
  useTitle("Sessions");
  const filter = filterOf(query);
  const limit = Number(query.limit ?? PAGE_SIZE);
  const options = { everyMs: () => POLL_MS, delayMs: 250 };
  const loaded = useLoad(() => ask("sessionTree", { ...filter, limit }), [filter, limit], options);
  const [picked, setPicked] = useState<string[]>([]);
  const pick = (id: string) =>
    setPicked(picked.includes(id) ? picked.filter((one) => one !== id) : [...picked.slice(-1), id]);
  const [a, b] = picked;
  const isFiltered = Object.values(filter).some((value) => value !== undefined);
  const moreLabel = `These are the newest ${counted(limit, "session")}. Show more`;
  const showMore = () => setQuery({ limit: limit + PAGE_SIZE });

  return (
    <Stack>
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
      <Await loaded={loaded}>
        {({ branches, unreadable }) => (
          <>
            <Notices tone="warn" of={unreadable.map(({ id, reason }) => `Session "${id}" cannot be read: ${reason}`)} />
            {branches.length > 0 && <SessionTable branches={branches} picked={picked} pick={pick} />}
            {branches.length === 0 && (isFiltered ? <Empty title="No session matches" /> : <NoSessions />)}
            {branches.length >= limit && <Button class="fold" label={moreLabel} onClick={showMore} />}
          </>
        )}
      </Await>
    </Stack>
  );
}

function NoSessions() {
  const command = useAnswer("recordCommand", {});
  return (
    <Empty title="No sessions yet">
      <p>Record one into this store, and it appears here as it runs.</p>
      <Await loaded={command}>{(text) => <Command text={text} />}</Await>
    </Empty>
  );
}

const FIELDS = [
  { name: "grep", label: "Text", hint: "in any prompt or answer" },
  { name: "where", label: "Where", hint: "user.id=42, model=gpt-4o" },
  { name: "since", label: "Since", hint: "2h or a date" },
  { name: "until", label: "Until", hint: "1d or a date" },
];

/** The flags of `list`. What is not set is undefined. */
function filterOf({ grep, where, since, until, errors }: Route["query"]) {
  // A comma parts two conditions only before a key, so that a value may hold one.
  const conditions = where?.split(/,\s*(?=[^,=\s]+=)/).map((condition) => condition.trim());
  return { grep, where: conditions, since, until, errors: errors === undefined ? undefined : true };
}

function Filters({ query }: { query: Route["query"] }) {
  const errorsOnly = query.errors !== undefined;
  return (
    <search class="filters">
      {FIELDS.map(({ name, label, hint }) => (
        <label key={name} class={`field ${name}`}>
          <span>{label}</span>
          <input placeholder={hint} value={query[name] ?? ""} onInput={toQuery(name)} />
        </label>
      ))}
      <label class="check">
        <input type="checkbox" checked={errorsOnly} onChange={() => setQuery({ errors: errorsOnly ? undefined : 1 })} />
        Errors only
      </label>
    </search>
  );
}
