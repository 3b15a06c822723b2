import { counted } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import { upload } from "../../operations/upload.js";
import { type Declare, ExitCode } from "../cli.js";

export const declare: Declare = (command, cli) => {
  command.argument("<folder...>", "a local store, or a spool that a recorder left behind");
  command.action(async (folders: string[]) => {
    const result = await cli.run(upload, { folders });
    const { sessions, present, conflicts, segments } = result;
    const received = segments > 0 ? ` and ${counted(segments, "segment")} of received spans` : "";
    const already = present.length > 0 ? ` It had ${counted(present.length, "other")} already.` : "";
    const store = safeLine(cli.store.location);
    cli.printResult(result, () => `Uploaded ${counted(sessions.length, "session")}${received} to ${store}.${already}`);
    if (conflicts.length > 0) cli.exitCode = ExitCode.checkFailed;
  });
};
