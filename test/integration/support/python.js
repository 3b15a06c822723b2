/** A Python with `openai`, `anthropic` and the OpenTelemetry SDK and exporters. `.ci/run` installs one. */
export function python() {
  const path = process.env.TEST_PYTHON;
  if (!path) throw new Error("Set TEST_PYTHON to a Python with the packages that .ci/run lists, or run .ci/run.");
  return path;
}
