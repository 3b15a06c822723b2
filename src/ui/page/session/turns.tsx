import type { TimelineTurn } from "../../../inspect/timeline.js";
import { UNKNOWN } from "../parts/figures.js";
import { Stack, Table } from "../parts/layout.js";
import { Text } from "../parts/text.js";
import { sessionHref } from "../route.js";

/** What started each piece of a server's work. */
export function Turns({ id, turns }: { id: string; turns: TimelineTurn[] }) {
  return (
    <Stack inside>
      <Table label="Turns" columns={["Turn", "From", "Input"]} figures={[]}>
        {turns.map(({ firstStep, inputPreview, thrown }, index) => (
          <tr key={index}>
            <td class="muted">{index + 1}</td>
            <td>
              {firstStep === null ? UNKNOWN : <a href={sessionHref(id, { step: firstStep })}>step {firstStep}</a>}
            </td>
            <td class="wrapped">
              <Text>{inputPreview}</Text>
              {thrown !== null && <Text as="p" class="thrown">{`Threw: ${thrown}`}</Text>}
            </td>
          </tr>
        ))}
      </Table>
    </Stack>
  );
}
