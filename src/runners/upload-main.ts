/** `node upload-main.js SPOOL STORE`, for a process that is exiting and so cannot wait for the network itself. */

import { openStore } from "../../exporters/stores/open-store.js";
import { uploadStore } from "../../exporters/stores/upload.js";
import { messageOf } from "../base/errors.js";

try {
  const [spool, store] = process.argv.slice(2);
  const { conflicts } = await uploadStore(openStore(spool), openStore(store));
  if (conflicts.length > 0) throw new Error(`Another session named "${conflicts[0]}" is already in ${store}.`);
} catch (error) {
  process.stdout.write(messageOf(error));
  process.exitCode = 1;
}
