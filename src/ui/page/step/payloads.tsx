import { counted, fileSize } from "../../../base/quantities.js";
import type { Captured } from "../../../inspect/step-detail.js";
import type { StepView } from "../../../inspect/step-view.js";
import { CopyButton } from "../parts/copy.js";
import { Card } from "../parts/layout.js";
import { Block, Code, Text } from "../parts/text.js";
import { hrefWith } from "../route.js";

/** A call that is not HTTP. */
export function Values({ step: { values, calls } }: { step: StepView }) {
  const sections = { Input: values?.arguments, Output: values?.results, Threw: values?.thrown ? [values.thrown] : [] };
  const shown = Object.entries(sections).filter(([, texts]) => texts?.length);
  return (
    <>
      {shown.map(([title, texts = []]) => (
        <Card key={title} title={title} beside={<CopyButton text={texts.join("\n")} />}>
          <Code value={texts.join("\n")} />
        </Card>
      ))}
      {calls.length > 0 && (
        <Card title="Calls inside">
          {calls.map(({ step, name }) => (
            <a key={step} class="block" href={hrefWith({ step })}>
              <Text>{`Step ${step}: ${name}`}</Text>
            </a>
          ))}
        </Card>
      )}
    </>
  );
}

export function Raw({ step: { request, response, rebuilt } }: { step: StepView }) {
  if (rebuilt && request.body === "")
    return <p class="muted">These spans hold messages, not the bytes that were sent.</p>;
  const chunks = response.chunks > 1 && `(${counted(response.chunks, "chunk")})`;
  return (
    <>
      <Side title="Request" line={[request.method, request.url]} captured={request} />
      <Side title="Response" line={[response.status, response.statusText, chunks]} captured={response} />
    </>
  );
}

function Side({ title, line, captured }: { title: string; line: unknown[]; captured: Captured }) {
  const { headers, body, encoding } = captured;
  const firstLine = line.filter(Boolean).join(" ");
  return (
    <Card title={title} aria-label={title} beside={body !== "" && <CopyButton text={body} />}>
      {firstLine && <Block text={firstLine} code />}
      {headers.length > 0 && (
        <details>
          <summary>{counted(headers.length, "header")}</summary>
          <Block text={headers.map(([name, value]) => `${name}: ${value}`).join("\n")} code />
        </details>
      )}
      {encoding !== "utf8" && (
        <p class="block muted">{fileSize(Math.floor(body.length * 0.75))} of binary data, in base64</p>
      )}
      {body === "" ? <p class="block muted">No body</p> : <Code value={body} />}
    </Card>
  );
}
