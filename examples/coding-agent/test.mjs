import { total } from "./cart.mjs";

const actual = total({ items: [{ price: 10, quantity: 4 }], discount: 0.25 });
console.log(actual === 30 ? "ok" : `FAIL: 4 x 10 less 25% should be 30, and is ${actual}`);
process.exitCode = actual === 30 ? 0 : 1;
