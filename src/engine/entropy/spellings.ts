/** The usual ways in which programs write random bytes as text. */

export interface Spelling {
  write(bytes: Buffer): string;
  /** Bytes that are written as this text. */
  read(text: string): Buffer;
  bitsPerCharacter: number;
}

const DIGITS = "0123456789";
const LOWER = "abcdefghijklmnopqrstuvwxyz";
const UPPER = LOWER.toUpperCase();
const NANOID = "useandom-26T198340PX75pxJACKVERYMINDBUSHWOLF_GQZbfghjklqvwyzrict";

function encoding(name: BufferEncoding, bitsPerCharacter: number): Spelling {
  return { write: (bytes) => bytes.toString(name), read: (text) => Buffer.from(text, name), bitsPerCharacter };
}

/** One character for each byte, as in `alphabet[byte % alphabet.length]`. */
function alphabet(characters: string): Spelling {
  return {
    write: (bytes) => bytes.reduce((text, byte) => text + characters[byte % characters.length], ""),
    read: (text) => Buffer.from([...text].map((character) => characters.indexOf(character))),
    bitsPerCharacter: Math.log2(characters.length),
  };
}

function backwards({ write, read, bitsPerCharacter }: Spelling): Spelling {
  return {
    write: (bytes) => write(Buffer.from(bytes).reverse()),
    read: (text) => read(text).reverse(),
    bitsPerCharacter,
  };
}

/** By the names that sessions store. */
export const SPELLINGS = new Map<string, Spelling>([
  ["hex", encoding("hex", 4)],
  ["HEX", { ...encoding("hex", 4), write: (bytes) => bytes.toString("hex").toUpperCase() }],
  ["base64", encoding("base64", 6)],
  ["base64url", encoding("base64url", 6)],
  ["0f", alphabet(DIGITS + LOWER.slice(0, 6))],
  ["az", alphabet(LOWER)],
  ["0a", alphabet(DIGITS + LOWER)],
  ["a0", alphabet(LOWER + DIGITS)],
  ["A0", alphabet(UPPER + DIGITS)],
  ["0Aa", alphabet(DIGITS + UPPER + LOWER)],
  ["0aA", alphabet(DIGITS + LOWER + UPPER)],
  ["Aa0", alphabet(UPPER + LOWER + DIGITS)],
  ["aA0", alphabet(LOWER + UPPER + DIGITS)],
  ["Aa0-_", alphabet(`${UPPER}${LOWER}${DIGITS}-_`)],
  ["nanoid", alphabet(NANOID)],
  ["nanoid-backwards", backwards(alphabet(NANOID))],
]);
