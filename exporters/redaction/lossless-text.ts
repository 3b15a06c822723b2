/** Bytes that are not UTF-8 are held as the lone surrogates U+DC80 to U+DCFF, which UTF-8 can never produce. */
const STRAY_BYTE = 0xdc00;
const SMALLEST_CODE_POINT = [0, 0, 0x80, 0x800, 0x10000];

/** Reads any bytes as text, so that the text parts of a binary body are scanned like all other text. */
export function losslessText(bytes: Buffer): string {
  const units = Buffer.allocUnsafe(bytes.length * 2);
  let written = 0;
  for (let at = 0; at < bytes.length; ) {
    const lead = bytes[at] as number;
    const length = lead < 0x80 ? 1 : Math.clz32(~lead << 24);
    const point = lead < 0x80 ? lead : codePointAt(bytes, at, length);
    if (point > 0xffff) {
      written = units.writeUInt16LE(0xd7c0 + (point >> 10), written);
      written = units.writeUInt16LE(0xdc00 + (point & 0x3ff), written);
    } else {
      written = units.writeUInt16LE(point < 0 ? STRAY_BYTE + lead : point, written);
    }
    at += point < 0 ? 1 : length;
  }
  return units.toString("utf16le", 0, written);
}

/** The inverse of `losslessText`. */
export function losslessBytes(text: string): Buffer {
  const bytes = Buffer.allocUnsafe(Buffer.byteLength(text));
  let written = 0;
  for (let at = 0; at < text.length; at++) {
    const point = text.codePointAt(at) as number;
    if (point < 0x80 || (point >= STRAY_BYTE + 0x80 && point <= STRAY_BYTE + 0xff)) bytes[written++] = point & 0xff;
    else written += bytes.write(String.fromCodePoint(point), written);
    if (point > 0xffff) at++;
  }
  return bytes.subarray(0, written);
}

/** The character that a well-formed sequence of `length` bytes encodes, or -1. */
function codePointAt(bytes: Buffer, at: number, length: number): number {
  if (length < 2 || length > 4 || at + length > bytes.length) return -1;
  let point = (bytes[at] as number) & (0x7f >> length);
  for (let next = at + 1; next < at + length; next++) {
    const byte = bytes[next] as number;
    if ((byte & 0xc0) !== 0x80) return -1;
    point = (point << 6) | (byte & 0x3f);
  }
  const isSurrogate = point >= 0xd800 && point <= 0xdfff;
  return point < (SMALLEST_CODE_POINT[length] as number) || point > 0x10ffff || isSurrogate ? -1 : point;
}
