import { href } from "../route.js";
import { Link, Text } from "./text.js";

/** With `linked`, each leads to the sessions that share it. */
export function Tags({ tags, linked }: { tags: Record<string, string>; linked: boolean }) {
  const conditions = Object.entries(tags).map(([key, value]) => `${key}=${value}`);
  if (conditions.length === 0) return null;
  return (
    <span class="tags">
      {conditions.map((where) => (
        <span key={where} class="badge plain">
          {linked ? <Link to={href([], { where })}>{where}</Link> : <Text>{where}</Text>}
        </span>
      ))}
    </span>
  );
}
