import { draw } from "./draw.js";

const BILLION = 1_000_000_000n;

export function installClocks(): void {
  installDate();
  installIntl();

  const performanceNow = performance.now.bind(performance);
  const now = (): number => draw("perf", now, performanceNow());
  Object.defineProperty(performance, "now", { value: now, writable: true, configurable: true });

  installHrtime();
}

function installDate(): void {
  const RealDate = Date;
  const dateNow = RealDate.now;
  const now = (): number => draw("date", now, dateNow());
  RealDate.now = now;

  const construct = (_: DateConstructor, args: unknown[], newTarget: DateConstructor): Date =>
    Reflect.construct(RealDate, args.length > 0 ? args : [draw("date", construct, dateNow())], newTarget);
  const apply = (): string => new RealDate(draw("date", apply, dateNow())).toString();
  globalThis.Date = new Proxy(RealDate, { construct, apply });
  // Libraries test `value.constructor === Date`.
  RealDate.prototype.constructor = globalThis.Date;
}

/** Given no date, a formatter reads the clock inside V8, past `Date`. */
function installIntl(): void {
  const { prototype } = Intl.DateTimeFormat;
  const realFormat = Object.getOwnPropertyDescriptor(prototype, "format")?.get;
  const realToParts = prototype.formatToParts;
  Object.defineProperty(prototype, "format", {
    get(this: Intl.DateTimeFormat) {
      const bound = realFormat?.call(this);
      const format = (date?: Date | number): string =>
        bound(date === undefined ? draw("date", format, Date.now()) : date);
      return format;
    },
  });
  prototype.formatToParts = function formatToParts(date) {
    return realToParts.call(this, date === undefined ? draw("date", formatToParts, Date.now()) : date);
  };
}

/** Drawn as text, because the count of nanoseconds does not fit a double. */
function installHrtime(): void {
  const realBigint = process.hrtime.bigint;
  const bigint = (): bigint => BigInt(draw("hrtime", bigint, String(realBigint())));
  const hrtime = ([seconds, nanos]: [number, number] = [0, 0]): [number, number] => {
    const since = BigInt(draw("hrtime", hrtime, String(realBigint()))) - BigInt(seconds) * BILLION - BigInt(nanos);
    return [Number(since / BILLION), Number(since % BILLION)];
  };
  process.hrtime = Object.assign(hrtime, { bigint });
}
