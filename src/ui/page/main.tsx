/*! Includes Preact. The MIT License (MIT), Copyright (c) 2015-present Jason Miller. */
import { render } from "preact";
import { App, Report } from "./app.js";
import { embeddedSource } from "./embedded-source.js";
import { takeToken } from "./server.js";
import "./styles/all.css";

const embedded = document.getElementById("embedded")?.textContent;
const root = document.getElementById("app") as HTMLElement;

if (embedded) {
  render(<Report source={embeddedSource(JSON.parse(embedded))} />, root);
} else {
  takeToken();
  render(<App />, root);
}
