import { FileBrowser } from "../parts/files.js";
import { Await, Stack } from "../parts/layout.js";
import { RowLink, useSessionAnswer } from "./viewed.js";

/** The project's files that the run changed or read, each from how it was found to how it was left. */
export function Workspace() {
  const stepLinks = (steps: number[]) => (
    <span class="index">
      {steps.map((step) => (step < 0 ? <span>before any step</span> : <RowLink id={step}>step {step}</RowLink>))}
    </span>
  );
  return (
    <Stack>
      <Await loaded={useSessionAnswer("files")}>
        {({ changed, read }) => {
          const files = changed.map(({ path, diff, steps }) => {
            return {
              path,
              change: "changed" as const,
              summary: "and back again",
              diff: null,
              ...diff,
              beside: stepLinks(steps),
            };
          });
          return <FileBrowser files={files} read={read} />;
        }}
      </Await>
    </Stack>
  );
}
