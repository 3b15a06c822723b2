// The stand-in model of the guides, on loopback: `node model.mjs PORT`. With no port it takes a free one.
import { startStandIn } from "./support/stand-in.mjs";

const { options } = await startStandIn(Number(process.argv[2] ?? 0));
console.log(`The stand-in model is at ${options.baseURL}`);
