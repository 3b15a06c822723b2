import { useContext } from "preact/hooks";
import { withFlags } from "../../../base/advice.js";
import { counted } from "../../../base/quantities.js";
import type { Finding } from "../../../inspect/findings/detect.js";
import { atRow, describeRow } from "../../../inspect/row-id.js";
import { describeState } from "../parts/badges.js";
import { FindingBadges } from "../parts/findings.js";
import { Await, Card, Stack } from "../parts/layout.js";
import { Block, Text } from "../parts/text.js";
import type { Reply } from "../server.js";
import { RowLink, useSessionAnswer, Viewed } from "./viewed.js";

/** What `doctor` says. */
export function Health({ findings }: { findings: Finding[] }) {
  return (
    <Stack narrow>
      {findings.length > 0 && (
        <Card title="Findings" aria-label="Findings">
          {findings.map((finding) => (
            <p key={finding.group} class="block">
              <FindingLine finding={finding} />
            </p>
          ))}
        </Card>
      )}
      <Await loaded={useSessionAnswer("health")}>{(health) => <Sections {...health} />}</Await>
    </Stack>
  );
}

function Sections({ verification, errors, providers, tools, redacted }: Reply<"health">) {
  const { session, problems, warnings } = useContext(Viewed).view;
  const sections = {
    [`State: ${session.state}`]: [describeState(session.state), session.stopped],
    [`Integrity: ${verification.state}`]: [verification.message],
    Errors: errors.map((failed) => `${describeRow(failed)}: ${failed.error}`),
    "Why it is incomplete": problems.map(withFlags),
    "What the agent threw": [session.thrown],
    Warnings: warnings.map(withFlags),
    Providers: providers.map((use) => `${use.provider}: ${counted(use.calls, "call")} to ${use.models.join(", ")}`),
    Tools: tools.map(({ name, calls, errors }) => `${name}: ${counted(calls, "call")}, ${counted(errors, "error")}`),
    Redacted: redacted.map(
      ({ name, steps }) => `${name}: ${steps.length > 0 ? `in ${counted(steps.length, "step")}` : "outside the steps"}`,
    ),
  };
  return Object.entries(sections).map(([title, lines]) => {
    const text = lines.filter(Boolean).join("\n");
    return (
      text && (
        <Card key={title} title={title}>
          <Block text={text} />
        </Card>
      )
    );
  });
}

export function FindingLine({ finding }: { finding: Finding }) {
  const title = <Text>{finding.title}</Text>;
  return (
    <>
      <FindingBadges findings={[finding]} />{" "}
      {finding.step === null ? title : <RowLink id={finding.step}>{title}</RowLink>}
      <span class="muted">
        {atRow(finding.step)}
        {finding.count > 1 && ` (${counted(finding.count, "time")})`}
      </span>
    </>
  );
}
