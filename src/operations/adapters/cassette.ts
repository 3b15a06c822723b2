export type { Cassette } from "../../library/explicit/cassette.js";
