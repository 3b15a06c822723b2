/** `node index-main.js STORE` brings the index of a store's inbox up to date, with what CPU the receiver leaves. */
import os from "node:os";
import { openStore } from "../../exporters/stores/open-store.js";
import { messageOf } from "../base/errors.js";
import { keepHeapSmall } from "../base/small-heap.js";
import { updateIndex } from "../catalog/received/received-sessions.js";

// The pipe closes however the receiver ends.
process.stdin
  .on("end", () => process.exit())
  .resume()
  .unref();
keepHeapSmall();
try {
  os.setPriority(Math.max(os.getPriority(), os.constants.priority.PRIORITY_BELOW_NORMAL));
  await updateIndex(openStore(process.argv[2]));
} catch (error) {
  process.stdout.write(messageOf(error));
  process.exitCode = 1;
}
