type Same<A, B> = [unknown] extends [A] ? false : [A, B] extends [B, A] ? true : false;

/** `exact<T>()(value)` compiles only if the value's type is `T` itself: `any` does not pass. */
export declare function exact<Expected>(): <Actual>(
  value: Actual,
  ...mismatch: Same<Actual, Expected> extends true ? [] : [never]
) => void;
