import { definedFields } from "../../base/json.js";
import { safeJson } from "../../base/safe-text.js";
import type { PromotedTest } from "./promoted-test.js";

/** The name of the module and of its function. Python reads an identifier in this normal form. */
export function pytestName(name: string): string {
  return `test_${name.normalize("NFKC").replace(/\P{XID_Continue}/gu, "_")}`;
}

/** The user's text is only ever in a string literal. */
export function pytestSource(name: string, test: PromotedTest): string {
  const fields = Object.entries(definedFields(test)).map(([key, value]) => `            "${key}": ${literal(value)},`);
  return `# Replays the agent offline, and checks that it still sends the recorded requests and meets its goals.
# After a change that you meant, run it with REWIND_MODE=update and your provider's key, and commit the session.
from rewind_otel.testing import assert_promoted


def ${pytestName(name)}() -> None:
    assert_promoted(
        __file__,
        {
${fields.join("\n")}
        },
    )
`;
}

/** Python reads JSON's strings and numbers as they are. */
function literal(value: unknown): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value !== "object") return safeJson(value);
  const fields = Object.entries(definedFields(value)).map(([key, field]) => `${literal(key)}: ${literal(field)}`);
  return `{${fields.join(", ")}}`;
}
