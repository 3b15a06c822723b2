import { installBoundaries } from "../boundaries/list.js";

// SDK clients keep the `fetch` that they saw when constructed, and are often made before any run is set up. Outside a
// run the wrapper only passes calls through.
installBoundaries("always");
