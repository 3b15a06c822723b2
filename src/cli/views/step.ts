import { shellWords } from "../../base/command-line.js";
import { counted, dollars, duration, grouped, SEPARATOR } from "../../base/quantities.js";
import { safeLine, safeText } from "../../base/safe-text.js";
import type { CommandDetail } from "../../inspect/command.js";
import type { Captured, StepDetail } from "../../inspect/step-detail.js";
import { describeArguments, describeResults, describeValue, readableBody } from "../../operations/for-views.js";
import type { StepValues } from "../../session/step-values.js";
import { fill, indent, type Screen } from "../terminal.js";
import { fileLines } from "./files.js";
import { promptBlocks, renderBodyText, renderMessage } from "./messages.js";
import { PARTIAL_NOTES } from "./timeline.js";

/** Model calls are shown as messages, unless `raw` asks for the headers and bodies as they were on the wire. */
export function renderStep(detail: StepDetail, screen: Screen, raw = false): string {
  const { files, error, problem, repaired, outcome } = detail;
  const partial = PARTIAL_NOTES[outcome];
  return [
    headingLines(detail, screen).join("\n"),
    ...contentBlocks(detail, raw, screen),
    ...(files.length > 0 ? [ruleOf("changed files", screen), fileLines(files, "  ", screen).join("\n")] : []),
    ...(error ? [screen.paint("red", `✗ ${safeText(error)}`)] : []),
    ...(problem ? [screen.paint("yellow", `! cannot be replayed: ${safeLine(problem)}`)] : []),
    ...(repaired ? [screen.paint("yellow", `! repaired: ${repaired}`)] : []),
    ...(partial ? [screen.paint("yellow", `! ${partial}`)] : []),
  ].join("\n\n");
}

function contentBlocks(detail: StepDetail, raw: boolean, screen: Screen): string[] {
  const { command, values, rebuilt } = detail;
  const inside = detail.calls.map((call) => safeLine(`step ${call.step}: ${call.kind} ${call.name}`));
  const parts = command ? commandParts(command, inside) : values && valueParts(detail, values, inside);
  if (!parts || (raw && !rebuilt)) return wireBlocks(detail, raw, screen);
  return partBlocks(parts, screen);
}

/** The texts under each title. A part that has none is left out. */
type Parts = Record<string, string[]>;

export function partBlocks(parts: Parts, screen: Screen): string[] {
  return Object.entries(parts).flatMap(([title, texts]) =>
    texts.length > 0 ? [ruleOf(title, screen), indent(safeText(texts.join("\n")).trimEnd())] : [],
  );
}

function commandParts({ line, words, folder, input, stdout, stderr }: CommandDetail, inside: string[]): Parts {
  const shell = words.length > 1 && words.at(-1) === line ? `, by ${shellWords(words.slice(0, -1))}` : "";
  return {
    command: [`$ ${line}`, `run in ${folder === "." ? "the project's folder" : folder}${shell}`],
    stdin: input ? [input] : [],
    "calls inside": inside,
    stdout: stdout ? [stdout] : [],
    stderr: stderr ? [stderr] : [],
  };
}

function valueParts({ kind }: StepDetail, values: StepValues, inside: string[]): Parts {
  const results = describeResults(kind, values, "  ");
  const resultTitle = kind === "tool" ? "result" : "value";
  return {
    [kind === "tool" ? "arguments" : "input"]: describeArguments(kind, values, "  "),
    "calls inside": inside,
    [values.iterable ? `yielded ${counted(results.length, "value")}` : resultTitle]: results,
    thrown: values.thrown === undefined ? [] : [describeValue(values.thrown, "  ")],
  };
}

function ruleOf(title: string, screen: Screen): string {
  return screen.paint("bold", `── ${title} `.padEnd(Math.min(screen.columns, 80), "─"));
}

function wireBlocks(detail: StepDetail, raw: boolean, screen: Screen): string[] {
  const { request, response, rebuilt } = detail;
  const isHttp = request.url !== undefined;
  const rule = (title: string) => ruleOf(title, screen);
  const status = [`${response.status} ${response.statusText}`.trim()];
  if (response.chunks > 1) status.push(counted(response.chunks, "chunk"));

  // A rebuilt step has no wire form to show.
  const asMessages = !raw || rebuilt !== null;
  const bodyBlocks = (side: Captured) =>
    rebuilt ? [indent(screen.paint("dim", "(not kept)"))] : capturedBlocks(side, raw, screen);
  const prompt = { ...request, kept: rebuilt?.kept };
  const asked = asMessages && request.messages?.length ? promptBlocks(prompt, screen) : bodyBlocks(request);
  const answers = asMessages ? (response.messages ?? []) : [];
  const label = (index: number) => (answers.length > 1 ? `[choice ${index}] ` : "");
  const answered = answers.map((message, index) => renderMessage(message, label(index), screen));
  return [
    isHttp ? `${rule("request")}\n${requestLines(detail, screen).join("\n")}` : rule("input"),
    ...asked,
    response.status === undefined
      ? rule(isHttp ? "response" : "output")
      : `${rule("response")}\n${screen.paint("dim", safeLine(status.join(SEPARATOR)))}`,
    ...(answered.length > 0 ? answered : bodyBlocks(response)),
  ];
}

function headingLines(detail: StepDetail, screen: Screen): string[] {
  const { step, kind, name, site, within, provenance, inputTokens, outputTokens, cacheReadTokens, costUsd } = detail;
  const facts = [
    detail.rebuilt ? `rebuilt from ${detail.rebuilt.convention} spans` : provenance,
    within !== null && `inside step ${within}`,
    detail.group !== null && `in group ${detail.group}`,
    duration(detail.durationMs),
    inputTokens !== null && `${grouped(inputTokens)} tokens in`,
    cacheReadTokens && `${grouped(cacheReadTokens)} cached`,
    outputTokens !== null && `${grouped(outputTokens)} out`,
    costUsd !== null && dollars(costUsd),
    detail.stopReason,
    detail.command?.ending,
  ].filter((fact) => typeof fact === "string");
  const title = [`step ${step}`, kind, site ? `${name} @${site}` : name].join(SEPARATOR);
  return [screen.paint("bold", safeLine(title)), ...fill(facts.map(safeLine), screen.columns)];
}

function requestLines({ request }: StepDetail, screen: Screen): string[] {
  const settings = [
    request.stream && "streamed",
    request.maxTokens !== undefined && `max tokens ${request.maxTokens}`,
    request.temperature !== undefined && `temperature ${request.temperature}`,
  ].filter(Boolean);
  const lines = [`${request.method} ${request.url}`, settings.join(SEPARATOR)];
  return lines.filter(Boolean).map((line) => screen.paint("dim", safeLine(line)));
}

function capturedBlocks({ headers, body, encoding }: Captured, withHeaders: boolean, screen: Screen): string[] {
  const lines = withHeaders ? headers.map(([name, value]) => `  ${safeLine(`${name}: ${value}`)}`) : [];
  const text = body ? renderBodyText(readableBody({ data: body, encoding })) : screen.paint("dim", "(empty)");
  return [screen.paint("dim", lines.join("\n")), indent(text)].filter(Boolean);
}
