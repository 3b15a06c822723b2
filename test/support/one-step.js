/** Source that makes one step with no server, since a session with none is no match. `fetch` refuses this port itself. */
export const ONE_STEP = `fetch("http://127.0.0.1:9").catch(() => {});`;
