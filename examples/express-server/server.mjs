// Each request is the next turn of its conversation's session.
import "./telemetry.mjs";
import express from "express";
import { withSession } from "rewind-otel";
import { handle } from "./agent.mjs";

const app = express().use(express.json());

app.post("/chat", async (request, response) => {
  const { conversationId, userId, text } = request.body;
  const options = { input: { conversationId, text }, tags: { "user.id": userId } };
  const answer = await withSession(conversationId, options, handle);
  answer.pipeTextStreamToResponse(response);
});

const server = app.listen(process.env.PORT ?? 3000, "127.0.0.1", () => {
  console.log(`Listening on http://127.0.0.1:${server.address().port}`);
});
