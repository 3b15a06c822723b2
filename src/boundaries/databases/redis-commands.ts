/** What the name of a Redis command says about it. A command that is not known to read is a write. */
import type { Statement } from "./statement.js";

const READ =
  /^(m?get|getrange|getbit|strlen|exists|type|p?ttl|keys|dbsize|[hsz]?scan|h(m?get|getall|keys|vals|len|exists)|l(range|index|len|pos)|s(members|m?ismember|card|inter|union|diff)|z(rev)?(range\w*(?<!store)|rank)|z(m?score|card|count)|x(rev)?range|xlen|xread|json\.(m?get|type)|ft\.(search|aggregate|info|_list)|\w+_ro|ping|echo|time|info|select|auth|hello|client|(un)?watch)$/;
const SETUP = /^(ping|info|hello|auth|client|select|script|ft\.(create|info|_list))$/;
const SETTING = /^(select|auth|hello)$/;
const PUSHED = /^([ps]?subscribe|monitor)$/;
const CONTROLS: Record<string, Statement["control"]> = { multi: "begin", exec: "end", discard: "end" };

/** One command, or those of a pipeline or a transaction, which are one step. Each is its name and its arguments. */
export function describeRedis(driver: string, commands: unknown[][]): Omit<Statement, "empty"> {
  const names = commands.map(([name]) => String(name).toLowerCase());
  const all = (pattern: RegExp) => names.every((name) => pattern.test(name));
  // A log-in is not compared, so that no password is stored and replay needs none.
  const words = commands.map((command, at) => (/^(auth|hello)$/.test(names[at] ?? "") ? [command[0]] : command));
  const [first = ""] = names;
  const isOne = commands.length === 1;
  return {
    name: `${driver} ${isOne || first === "multi" ? first.toUpperCase() : "pipeline"}`,
    input: isOne ? words[0] : words,
    writes: names.some((name) => !READ.test(name) && !Object.hasOwn(CONTROLS, name)),
    isSetup: all(SETUP),
    control: all(SETTING) ? "setting" : isOne && Object.hasOwn(CONTROLS, first) ? CONTROLS[first] : undefined,
    unservable: names.some((name) => PUSHED.test(name)) ? "the messages that follow it are not recorded" : undefined,
  };
}

/** The reply to a command that went nowhere. */
export function emptyReply([name]: unknown[]): unknown {
  const command = String(name).toLowerCase();
  if (/^(set|setex|mset|hmset|select|auth|multi|discard|ltrim|json\.set|ft\.create|(un)?watch)$/.test(command))
    return "OK";
  if (/range|members$|keys$|vals$|getall$|mget$/.test(command)) return [];
  return /get$|pop$|score$|index$/.test(command) ? null : 0;
}
