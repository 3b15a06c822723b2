import type { Boundary, BoundaryHost } from "../boundary.js";
import { draw, isFaked } from "./call-site.js";

const BILLION = 1_000_000_000n;

export const clocks: Boundary = {
  name: "clocks",
  level: "run",
  install(host) {
    if (isFaked(Date)) return;
    patchDate(host);
    patchIntl(host);
    const realNow = performance.now.bind(performance);
    const now = (): number => draw("perf", now, realNow());
    host.patch(performance, "now", () => now);
    host.patch(process, "hrtime", drawingHrtime);
    const realUptime = process.uptime;
    const uptime = (): number => draw("uptime", uptime, realUptime());
    host.patch(process, "uptime", () => uptime);
  },
};

function patchDate(host: BoundaryHost): void {
  const RealDate = Date;
  const dateNow = RealDate.now;
  const now = (): number => draw("date", now, dateNow());
  const construct = (_: DateConstructor, args: unknown[], newTarget: DateConstructor): Date =>
    Reflect.construct(RealDate, args.length > 0 ? args : [draw("date", construct, dateNow())], newTarget);
  const apply = (): string => new RealDate(draw("date", apply, dateNow())).toString();
  host.patch(RealDate, "now", () => now);
  host.patch(globalThis, "Date", () => new Proxy(RealDate, { construct, apply }));
  // Libraries test `value.constructor === Date`.
  host.patch(RealDate.prototype as { constructor: unknown }, "constructor", () => Date);
}

/** Given no date, a formatter reads the clock inside V8, past `Date`. */
function patchIntl(host: BoundaryHost): void {
  const { prototype } = Intl.DateTimeFormat;
  const realFormat = Object.getOwnPropertyDescriptor(prototype, "format")?.get;
  host.patch(prototype, "format", {
    get() {
      const bound = realFormat?.call(this);
      const format = (date?: Date | number): string =>
        bound(date === undefined ? draw("date", format, Date.now()) : date);
      return format;
    },
  });
  const realToParts = prototype.formatToParts;
  function formatToParts(this: Intl.DateTimeFormat, date?: Date | number): Intl.DateTimeFormatPart[] {
    return realToParts.call(this, date === undefined ? draw("date", formatToParts, Date.now()) : date);
  }
  host.patch(prototype, "formatToParts", () => formatToParts);
}

/** Drawn as text, because the count of nanoseconds does not fit a double. */
function drawingHrtime({ bigint: realBigint }: NodeJS.HRTime): NodeJS.HRTime {
  const bigint = (): bigint => BigInt(draw("hrtime", bigint, String(realBigint())));
  const hrtime = ([seconds, nanos]: [number, number] = [0, 0]): [number, number] => {
    const since = BigInt(draw("hrtime", hrtime, String(realBigint()))) - BigInt(seconds) * BILLION - BigInt(nanos);
    return [Number(since / BILLION), Number(since % BILLION)];
  };
  return Object.assign(hrtime, { bigint });
}
