import type { IncomingMessage } from "node:http";
import { RewindError } from "../../base/errors.js";
import { isObject, type JsonObject, parseJson } from "../../base/json.js";
import { Refusal } from "./guard.js";

const MAX_MEGABYTES = 16;

const isText = (value: unknown) => typeof value === "string";
const isCount = (value: unknown): value is number => Number.isInteger(value) && Number(value) >= 0;

/** The fields of one request. Each is checked as it is asked for. */
export class Input {
  private constructor(private readonly fields: JsonObject) {}

  static async of(request: IncomingMessage): Promise<Input> {
    if (!(Number(request.headers["content-length"]) <= MAX_MEGABYTES * 1e6)) {
      throw new Refusal(413, `A request must state its length, which is at most ${MAX_MEGABYTES} MB.`);
    }
    const fields = parseJson(Buffer.concat(await request.toArray()).toString());
    if (!isObject(fields)) throw new RewindError("BAD_INPUT", "The request is not a JSON object.");
    return new Input(fields);
  }

  value(name: string): unknown {
    return this.fields[name];
  }

  flag(name: string): boolean {
    return this.value(name) === true;
  }

  text(name: string): string {
    return this.checked(name, "text", isText);
  }

  optionalText(name: string): string | undefined {
    return this.value(name) === undefined ? undefined : this.text(name);
  }

  texts(name: string): string[] {
    if (this.value(name) === undefined) return [];
    return this.checked(name, "a list of texts", (list): list is string[] => Array.isArray(list) && list.every(isText));
  }

  number(name: string): number {
    return this.checked(name, "a whole number, from 0", isCount);
  }

  numbers(name: string): number[] {
    const isList = (list: unknown): list is number[] => Array.isArray(list) && list.every(isCount);
    return this.checked(name, "a list of whole numbers", isList);
  }

  private checked<T>(name: string, expected: string, isSound: (value: unknown) => value is T): T {
    const value = this.value(name);
    if (isSound(value)) return value;
    throw new RewindError("BAD_INPUT", `The ${name} must be ${expected}.`);
  }
}
