import path from "node:path";

const NOT_NODE = new RegExp(
  `^(${[
    "python[\\d.]*w?|py|pypy[\\d.]*|ipython|pytest|uvx?|pipx|pipenv|poetry|pdm|hatch|uvicorn|streamlit",
    "ruby|bundle|rake|rails|rspec|php[\\d.]*|perl|lua|rscript|julia|elixir|mix|swift|dart",
    "go|cargo|java|kotlin|scala|mvnw?|gradlew?|sbt|dotnet|deno|curl|wget",
    ".+\\.(py|rb|php|pl|jar)",
  ].join("|")})$`,
);

/** The name of the command's program, if that is plainly not Node and so would ignore the preload. */
export function otherLanguageProgram(command: readonly string[]): string | undefined {
  const names = command.map((word) => (/^(-|\w+=)/.test(word) ? "" : path.basename(word).toLowerCase()));
  const program = names.find((name) => name !== "" && name !== "env")?.replace(/\.(exe|cmd|bat)$/, "");
  return program !== undefined && NOT_NODE.test(program) ? program : undefined;
}
