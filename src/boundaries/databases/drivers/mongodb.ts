/** MongoDB, at the methods of its collections and cursors. Below them nothing happens until a server has been found. */
import { Readable } from "node:stream";
import { types } from "node:util";
import { asObject, isObject, type JsonObject } from "../../../base/json.js";
import { currentPort, outsideRuns, type Port, packageSite } from "../../../engine/port.js";
import type { Serializer } from "../../../session/values/serializer.js";
import { type AnyFunction, type BoundaryHost, intercept, type MethodCall } from "../../boundary.js";
import { errorClasses, fieldClass } from "../classes.js";
import { databasePort, mayDeferConnection, quietly, refuseMethods, runStatement } from "../statement.js";

type Methods = Record<string | symbol, AnyFunction>;
type Driver = Record<string, { prototype: Methods }> & {
  BSON: { EJSON: Record<"serialize" | "deserialize", (value: unknown, options: object) => unknown> };
  Binary: new (bytes: Uint8Array) => object;
  ObjectId: Methods & { PROCESS_UNIQUE?: Uint8Array | null };
};
type Handle = (call: MethodCall<JsonObject>, port: Port, name: string) => unknown;

const READ =
  /^(findOne|count\w*|estimatedDocumentCount|distinct|index\w+|options|isCapped|stats|ping|\w+Info|\w+Status|list\w+)$/;
const SETUP = /^(create(Index|Indexes|Collection)|ping|index\w+|\w+Info|List\w+Cursor)$/;
/** Where a cursor keeps what it asks, by version, and the options that decide its documents. */
const QUERY = /^(filter|cursorFilter|pipeline|command)$/;
const QUERY_OPTIONS = ["sort", "projection", "limit", "skip", "collation", "hint", "min", "max", "let", "nameOnly"];
const NO_CHANGE = {
  matchedCount: 0,
  modifiedCount: 0,
  upsertedCount: 0,
  upsertedId: null,
  deletedCount: 0,
  insertedCount: 0,
};
const EXACT = { relaxed: false };

/** How many documents each cursor has given with `next`, and how many of those came from the server. */
const positions = new WeakMap<object, { given: number; fetched: number }>();

export function captureMongodb(host: BoundaryHost): void {
  host.hookFile(/\/node_modules\/mongodb\/lib\/index\.js$/, (driver: Driver) => {
    const serializers = serializersOf(driver);
    const prototypeOf = (name: string) => driver[name]?.prototype ?? {};
    const patch = (owner: string, names: (string | symbol)[], handle: Handle) => {
      for (const name of names.filter((one) => Object.hasOwn(prototypeOf(owner), one))) {
        const inRuns = intercept<JsonObject>((call) => {
          const port = databasePort();
          return port ? handle(call, port, typeof name === "string" ? name : "iterate") : call.proceed();
        });
        host.patch(prototypeOf(owner), name, inRuns);
      }
    };
    const operation: Handle = (call, port, name) => runOperation(call, port, name, serializers);
    for (const owner of ["Collection", "Db", "Admin"]) patch(owner, asyncMethods(prototypeOf(owner)), operation);
    patch("MongoClient", ["bulkWrite"], operation);
    patch("MongoClient", ["connect"], ({ self, proceed }) =>
      mayDeferConnection() ? Promise.resolve(self) : outsideRuns(proceed),
    );
    for (const owner of ["MongoClient", "AbstractCursor"])
      patch(owner, ["close"], ({ proceed }) => outsideRuns(proceed));
    patch("ClientSession", ["commitTransaction", "abortTransaction"], (call, port, name) =>
      endTransaction(call, port, name, serializers),
    );

    const reading: Handle = (call, port, name) => readCursor(call, port, name, serializers);
    patch("AbstractCursor", ["next", "tryNext", "hasNext", "toArray", Symbol.asyncIterator], reading);
    for (const owner of ["FindCursor", "AggregationCursor"]) patch(owner, ["count", "explain"], reading);
    patch("AbstractCursor", ["stream"], ({ self, args }, port) => {
      const documents = Readable.from(
        port.enter(() => (self as Methods)[Symbol.asyncIterator]?.()) as AsyncIterable<unknown>,
      );
      const { transform } = asObject(args[0]);
      return transform ? documents.map((document) => (transform as AnyFunction)(document)) : documents;
    });
    const unserved = ["watch", "initializeOrderedBulkOp", "initializeUnorderedBulkOp"];
    for (const owner of ["Collection", "Db", "MongoClient"])
      refuseMethods(host, prototypeOf(owner), unserved, "mongodb", "change streams and bulk builders are not recorded");
    drawObjectIds(host, driver.ObjectId);
  });
}

function asyncMethods(prototype: object): string[] {
  const members = Object.entries(Object.getOwnPropertyDescriptors(prototype));
  return members.flatMap(([name, { value }]) => (types.isAsyncFunction(value) ? name : []));
}

async function runOperation(
  { self, args, proceed }: MethodCall<JsonObject>,
  port: Port,
  name: string,
  serializers: Serializer[],
) {
  const isPing = name === "command" && "ping" in asObject(args[0]);
  const empty = /^findOne/.test(name)
    ? null
    : /ount/.test(name)
      ? 0
      : READ.test(name)
        ? []
        : { acknowledged: true, ok: 1, ...NO_CHANGE };
  const gives = name === "createCollection" || name === "rename" || name === "renameCollection";
  const statement = {
    name: `mongodb ${name} ${self.collectionName ?? ""}`.trim(),
    input: args,
    writes: !READ.test(name) && !isPing,
    isSetup: SETUP.test(name) || isPing,
    stored: gives ? () => null : undefined,
    empty,
    serializers,
  };
  const result = await runStatement(port, statement, proceed);
  if (gives) {
    const database = (self.db ?? asObject(self.s).db ?? self) as Methods;
    return database.collection?.(args[name === "renameCollection" ? 1 : 0]);
  }
  // The driver gives each new document its id.
  const { insertedId, insertedIds = [insertedId] } = asObject(result) as {
    insertedId: unknown;
    insertedIds?: unknown[];
  };
  for (const [at, document] of /^insert/.test(name) ? [args[0]].flat().entries() : [])
    if (isObject(document) && insertedIds[at] !== undefined) document._id ??= insertedIds[at];
  return result;
}

/** The driver's own call follows a served one. It ends the session's transaction, and sends nothing unless that is live. */
async function endTransaction(
  { proceed }: MethodCall<JsonObject>,
  port: Port,
  name: string,
  serializers: Serializer[],
) {
  let isLive = false;
  const send = () => {
    isLive = true;
    return proceed();
  };
  const statement = { name: `mongodb ${name}`, input: [], control: "end" as const, empty: undefined, serializers };
  try {
    await runStatement(port, statement, send);
  } catch (error) {
    if (!isLive) quietly(proceed);
    throw error;
  }
  if (!isLive) await outsideRuns(proceed);
}

function readCursor(
  { self: cursor, args, proceed }: MethodCall<JsonObject>,
  port: Port,
  name: string,
  serializers: Serializer[],
) {
  const position = positions.get(cursor) ?? { given: 0, fetched: 0 };
  positions.set(cursor, position);
  const skip = position.given;
  const query = queryOf(cursor);
  const statement = {
    name: `mongodb ${cursor.constructor.name.replace(/Cursor$/, "").toLowerCase()} ${asObject(cursor.namespace).collection ?? ""}`.trim(),
    input: { ...query, [name]: args, ...(skip > 0 && { after: skip }) },
    writes: /"\$(out|merge)"/.test(
      JSON.stringify([query.pipeline].flat().map((stage) => Object.keys(asObject(stage)))),
    ),
    isSetup: SETUP.test(cursor.constructor.name),
    empty: { toArray: [], hasNext: false, count: 0 }[name] ?? null,
    serializers,
  };
  const takesOne = Number(name === "next" || name === "tryNext");
  position.given += takesOne;
  // In a fork the earlier documents may have been served.
  const catchUp = async () => {
    const behind = skip - position.fetched;
    position.fetched = skip + takesOne;
    for (let left = behind; left > 0; left--) await (cursor as Methods).next?.();
  };
  if (name !== "iterate") return (async () => runStatement(port, statement, () => catchUp().then(() => proceed())))();

  async function* documents(): AsyncGenerator<unknown> {
    await outsideRuns(catchUp);
    const iterator = proceed() as AsyncIterator<unknown>;
    try {
      for (
        let next = await outsideRuns(() => iterator.next());
        !next.done;
        next = await outsideRuns(() => iterator.next())
      )
        yield next.value;
    } finally {
      await outsideRuns(() => iterator.return?.());
    }
  }
  return runStatement(port, { ...statement, returns: "iterable" }, documents);
}

function queryOf(cursor: JsonObject): JsonObject {
  const nameOf = (key: string | symbol) => (typeof key === "string" ? key : (key.description ?? ""));
  const fields = Reflect.ownKeys(cursor).map((key) => [nameOf(key), Reflect.get(cursor, key)] as const);
  const options = Object.assign(
    {},
    ...fields.flatMap(([name, value]) => (/^((find|built|aggregate)O|o)ptions$/.test(name) ? value : [])),
  );
  const asked = fields.flatMap(([name, value]) => (QUERY.test(name) ? [[name.replace("cursorF", "f"), value]] : []));
  return Object.fromEntries([
    ...asked,
    ...QUERY_OPTIONS.flatMap((name) => (options[name] == null ? [] : [[name, options[name]]])),
  ]);
}

function serializersOf(driver: Driver): Serializer[] {
  const { EJSON } = driver.BSON;
  const binary: Serializer<{ buffer: Uint8Array; position: number }, Uint8Array> = {
    // As bytes, where redaction can read them.
    name: "mongodb.Binary",
    test: (value) => asObject(value)._bsontype === "Binary" && asObject(value).sub_type === 0,
    serialize: ({ buffer, position }) => Buffer.from(buffer.subarray(0, position)),
    deserialize: (bytes) => new driver.Binary(bytes) as never,
  };
  const bson: Serializer = {
    name: "mongodb.BSON",
    test: (value) => isObject(value) && typeof value._bsontype === "string",
    serialize: (value) => EJSON.serialize(value, EXACT),
    deserialize: (stored) => EJSON.deserialize(stored, EXACT),
  };
  const session: Serializer = {
    name: "mongodb.Session",
    test: (value) => isObject(value) && value.constructor?.name === "ClientSession",
    serialize: () => null,
    deserialize: () => null,
  };
  const results = ["BulkWriteResult", "WriteError", "WriteConcern", "ReadPreference", "ReadConcern"];
  return [
    errorClasses("mongodb", driver),
    binary,
    bson,
    session,
    ...results.map((name) => fieldClass(name, () => driver[name])),
  ];
}

/** An id holds a counter and five random bytes, which all the turns of a process share. */
function drawObjectIds(host: BoundaryHost, ObjectId: Driver["ObjectId"]): void {
  const drawn = (what: string, live: string) => currentPort()?.draw("id", packageSite(`bson ${what}`), live) ?? live;
  const inHex = (what: string, live: Uint8Array) => Buffer.from(drawn(what, Buffer.from(live).toString("hex")), "hex");
  if (!Object.hasOwn(ObjectId, "PROCESS_UNIQUE")) {
    host.patch(
      ObjectId,
      "generate",
      intercept(({ proceed }) => inHex("id", outsideRuns(proceed) as Uint8Array)),
    );
    return;
  }
  // From version 7 the constructor reads those bytes itself, just after it has counted.
  const count = intercept(({ proceed }) => {
    if (!currentPort()) return proceed();
    ObjectId.PROCESS_UNIQUE = inHex(
      "process",
      ObjectId.PROCESS_UNIQUE ?? outsideRuns(() => crypto.getRandomValues(new Uint8Array(5))),
    );
    return Number(drawn("counter", String(proceed())));
  });
  host.patch(ObjectId, "getInc", count);
}
