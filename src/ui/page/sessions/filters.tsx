import { type Route, setQuery } from "../route.js";

const FIELDS = [
  { name: "grep", label: "Text", hint: "in any prompt or answer" },
  { name: "where", label: "Where", hint: "user.id=42, model=gpt-4o" },
  { name: "since", label: "Since", hint: "2h or a date" },
  { name: "until", label: "Until", hint: "1d or a date" },
];

/** The flags of `list`. What is not set is undefined. */
export function filterOf({ grep, where, since, until, errors }: Route["query"]) {
  // A comma parts two conditions only before a key, so that a value may hold one.
  const conditions = where?.split(/,\s*(?=[^,=\s]+=)/).map((condition) => condition.trim());
  return { grep, where: conditions, since, until, errors: errors === undefined ? undefined : true };
}

export function Filters({ query }: { query: Route["query"] }) {
  return (
    <search class="filters">
      {FIELDS.map(({ name, label, hint }) => (
        <label key={name} class={`field ${name}`}>
          <span>{label}</span>
          <input
            placeholder={hint}
            value={query[name] ?? ""}
            onInput={(event) => setQuery({ [name]: event.currentTarget.value })}
          />
        </label>
      ))}
      <label class="check">
        <input
          type="checkbox"
          checked={query.errors !== undefined}
          onChange={(event) => setQuery({ errors: event.currentTarget.checked ? 1 : undefined })}
        />
        Errors only
      </label>
    </search>
  );
}
