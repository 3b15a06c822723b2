import { installBoundaries } from "../boundaries/list.js";

// Now, since clients keep the functions that they first saw, and are often made long before a run begins. Outside a run
// every patch only passes calls through.
installBoundaries("run");
