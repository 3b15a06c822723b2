/** The preload, for `node --import rewind-otel/register`. The launcher puts it in `NODE_OPTIONS`. */
import { installOnce } from "../engine/shared-state.js";
import { CHANNEL_VARIABLE, Channel } from "./channel.js";
import { installFetch } from "./fetch/install.js";
import { installNodeHttp } from "./http/install.js";
import { attachProcess } from "./process/attach.js";
import { isStarter } from "./process/identity.js";
import { tellUser } from "./process/tell-user.js";

installFetch();
installNodeHttp();

const folder = process.env[CHANNEL_VARIABLE];
if (folder && !isStarter()) {
  installOnce("process", () => {
    const channel = new Channel(folder);
    if (channel.isOpen) return attachProcess(channel);
    if (process.env.REWIND_MODE === "record")
      return tellUser("warning: the recording is over, so this process is not recorded.");
    tellUser("the replay that this process belongs to is over, and it may not go live.");
    process.exit(3);
  });
}
