/** The filters of `list`, which the session list and triage share. They are kept in the address. */
import { type Route, sessionHref, setQuery, toQuery } from "../route.js";
import { ask, useAnswer } from "../server.js";
import { conditionsIn } from "./conditions.js";

const FIELDS = [
  { name: "grep", label: "Text", hint: "in a prompt, an answer or an id" },
  { name: "where", label: "Where", hint: "user.id=42, model=4o" },
  { name: "since", label: "Since", hint: "2h or a date" },
  { name: "until", label: "Until", hint: "1d or a date" },
];

/** What is not set is undefined. */
export function filterOf({ grep, where, since, until, finding, errors }: Route["query"]) {
  const conditions = where === undefined ? undefined : conditionsIn(where);
  return { grep, where: conditions, since, until, finding, errors: errors === undefined ? undefined : true };
}

export function isFiltered(query: Route["query"]): boolean {
  return Object.values(filterOf(query)).some((value) => value !== undefined);
}

export function Filters({ query }: { query: Route["query"] }) {
  const { finding = "", errors } = query;
  const errorsOnly = errors !== undefined;
  const kinds = useAnswer("choices", {}).data?.findingKinds ?? [];
  return (
    <search class="filters" onInput={openTrace}>
      {FIELDS.map(({ name, label, hint }) => (
        <label key={name} class={`field ${name}`}>
          <span>{label}</span>
          <input placeholder={hint} value={query[name] ?? ""} onInput={toQuery(name)} />
        </label>
      ))}
      <label class="field finding">
        <span>Finding</span>
        <select value={finding} onChange={toQuery("finding")}>
          {[...new Set(["", ...kinds, finding])].map((value) => (
            <option key={value} value={value}>
              {value || "any or none"}
            </option>
          ))}
        </select>
      </label>
      <label class="check">
        <input type="checkbox" checked={errorsOnly} onChange={() => setQuery({ errors: errorsOnly ? undefined : 1 })} />
        Errors only
      </label>
    </search>
  );
}

/** A trace's id, or a `traceparent` header, opens its session as soon as it is pasted. */
async function openTrace({ target }: Event): Promise<void> {
  const field = target as HTMLInputElement;
  const { value } = field;
  const [, trace] = /^\s*(?:00-)?([0-9a-f]{32})(?:-[0-9a-f]{16}-\w\w)?\s*$/i.exec(value) ?? [];
  const found = trace && (await ask("overview", { session: trace }).catch(() => null));
  if (found && field.isConnected && field.value === value)
    location.hash = sessionHref(found.session.id, { span: found.span });
}
