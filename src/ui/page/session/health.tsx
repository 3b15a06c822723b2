import { withFlags } from "../../../base/advice.js";
import { shellWords } from "../../../base/command-line.js";
import { counted } from "../../../base/quantities.js";
import { Block, Text } from "../parts/text.js";
import type { VersionedView } from "../source.js";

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
  };
  return (
    <div class="scroll">
      <div class="stack narrow">
        {Object.entries(sections).map(
          ([title, lines]) =>
            lines.length > 0 && (
              <section key={title} class="card">
                <h3>
                  <Text>{title}</Text>
                </h3>
                <Block text={lines.join("\n")} />
              </section>
            ),
        )}
        {command && (
          <section class="card">
            <h3>Recorded command</h3>
            <Block text={shellWords(command)} code />
          </section>
        )}
      </div>
    </div>
  );
}
