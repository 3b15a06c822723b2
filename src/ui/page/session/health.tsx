import { withFlags } from "../../../base/advice.js";
import { shellWords } from "../../../base/command-line.js";
import { counted } from "../../../base/quantities.js";
import { Card, Stack } from "../parts/layout.js";
import { Block } from "../parts/text.js";
import type { VersionedView } from "../source.js";

const COMMAND = "Recorded command";

/** What `doctor` says. */
export function Health({ diagnosis }: { diagnosis: VersionedView["diagnosis"] }) {
  const { verification, reasons, warnings, stopped, thrown, providers, tools, redacted, command } = diagnosis;
  const sections = {
    [`Integrity: ${verification.state}`]: [verification.message],
    "Why it is incomplete": reasons,
    "Why it stopped": stopped === null ? [] : [stopped],
    "What the agent threw": thrown === null ? [] : [thrown],
    Warnings: warnings.map(withFlags),
    Providers: providers.map(
      ({ provider, models, calls }) => `${provider}: ${counted(calls, "call")} to ${models.join(", ")}`,
    ),
    Tools: tools.map(({ name, calls, errors }) => `${name}: ${counted(calls, "call")}, ${counted(errors, "error")}`),
    Redacted: redacted.map(({ name, steps }) => `${name}: in ${counted(steps.length, "step")}`),
    [COMMAND]: command ? [shellWords(command)] : [],
  };
  const shown = Object.entries(sections).filter(([, lines]) => lines.length > 0);
  return (
    <Stack inside narrow>
      {shown.map(([title, lines]) => (
        <Card key={title} title={title}>
          <Block text={lines.join("\n")} code={title === COMMAND} />
        </Card>
      ))}
    </Stack>
  );
}
