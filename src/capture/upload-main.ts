/** `node upload-main.js SPOOL STORE`, for a process that is exiting and so cannot wait for the network itself. */
import { messageOf } from "../../exporters/errors.js";
import { openStore } from "../../exporters/stores/open-store.js";
import { uploadStore } from "../../exporters/stores/upload.js";

try {
  const [spool, store] = process.argv.slice(2);
  const { conflicts } = await uploadStore(openStore(spool), openStore(store));
  if (conflicts.length > 0) throw new Error(`Another session named "${conflicts[0]}" is already in ${store}.`);
} catch (error) {
  process.stdout.write(messageOf(error));
  process.exitCode = 1;
}
