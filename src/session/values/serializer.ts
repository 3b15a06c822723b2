/** Teaches recording one class. `serialize` may return anything that can itself be kept. */
export interface Serializer<Value = unknown, Stored = unknown> {
  /** Stored in sessions, to find this serializer again on replay. */
  name: string;
  test(value: unknown): boolean;
  serialize(value: Value): Stored;
  deserialize(stored: Stored): Value;
}

/** The key that marks an object as standing for something JSON cannot hold. */
export const TAG = "$type";
