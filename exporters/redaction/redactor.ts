import type { Body } from "../body.js";
import { placeholder } from "./placeholder.js";
import { NO_RULES, type RedactionRules } from "./rules.js";
import { type Environment, secretEnvNames } from "./secret-env.js";

export class Redactor {
  private readonly values = new Map<string, string>();

  constructor(
    readonly rules: RedactionRules = NO_RULES,
    private readonly env: Environment = process.env,
  ) {
    this.refreshEnv();
  }

  refreshEnv(): string[] {
    const names = secretEnvNames(this.env, this.rules);
    for (const name of names) {
      const value = this.env[name] ?? "";
      if (value.length >= 8) this.values.set(value, name);
    }
    return names;
  }

  text(value: string): string {
    let text = value;
    for (const [secret, name] of this.values) text = text.replaceAll(secret, placeholder(name));
    return text;
  }

  url(url: string): string {
    return this.text(url);
  }

  headers(headers: Iterable<[string, string]>): [string, string][] {
    return [...headers].filter(([name]) => !/authorization|api-key|cookie|-token$/i.test(name));
  }

  body(body: Body): Body {
    const data = this.text(body.data);
    return data === body.data ? body : { ...body, data };
  }

  response(body: Body, chunks: number[], _contentEncoding?: string): { body: Body; chunks: number[] } {
    const redacted = this.body(body);
    if (redacted === body) return { body, chunks };
    return { body: redacted, chunks: [Buffer.byteLength(redacted.data, redacted.encoding)] };
  }
}
