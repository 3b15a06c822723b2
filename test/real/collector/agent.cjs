// A conversation that opens with a 2 MB prompt. It is CommonJS, which instrumentations can patch without a loader.
const { OpenAI } = require("openai");

const manual = Array.from({ length: 50_000 }, (_, line) => `Line ${line} of the manual says nothing new.`).join("\n");

async function main() {
  const client = new OpenAI();
  const messages = [{ role: "system", content: manual }];
  for (const question of ["One?", "Two?", "Three?", "Four?"]) {
    messages.push({ role: "user", content: question });
    const { choices } = await client.chat.completions.create({ model: "gpt-4o-mini", messages });
    messages.push({ role: "assistant", content: choices[0].message.content });
    console.log(choices[0].message.content);
  }
}

main();
