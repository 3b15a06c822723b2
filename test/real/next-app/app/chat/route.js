import { withSession } from "rewind-otel";
import { handle } from "../../agent.mjs";

export async function POST(request) {
  const { conversationId, userId, text } = await request.json();
  const options = { input: { conversationId, text }, tags: { "user.id": userId } };
  return Response.json(await withSession(conversationId, options, handle));
}
