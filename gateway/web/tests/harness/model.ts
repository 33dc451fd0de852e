import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export interface Turn {
  /** Everything that the model has been told, the brief included, and the last of it. */
  told: string;
  last: string;
  /** How many replies it has given in this session. */
  step: number;
  images: number;
}

export interface Reply {
  text?: string;
  reasoning?: string;
  /** Tools to call, each a name and its arguments. */
  calls?: [string, object][];
  cost?: number;
  /** Makes the request fail, with `text` as the provider's words. */
  status?: number;
}

export type Script = (turn: Turn) => Reply | Promise<Reply>;

export const shell = (command: string, text?: string): Reply => ({ text, calls: [["shell", { command }]] });

interface Chat {
  model: string;
  messages: { role: string; content: string | { type: string; text?: string }[] | null }[];
  tools: { function: { name: string } }[];
}

/** An OpenAI-compatible endpoint on loopback. A model's name picks its script. */
export async function startModel() {
  const scripts = new Map<string, Script>();
  const answer = async ({ model, messages, tools }: Chat) => {
    const parts = messages
      .filter(({ role }) => role === "user" || role === "tool")
      .flatMap(({ content }) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? [])));
    const texts = parts.flatMap(({ text }) => text ?? []);
    const step = messages.filter(({ role }) => role === "assistant").length;
    const reply = await scripts.get(model)!({
      told: texts.join("\n"),
      last: texts.at(-1) ?? "",
      step,
      images: parts.length - texts.length,
    });
    const offered = (name: string) =>
      tools.map((tool) => tool.function.name).find((full) => full === name || full.endsWith(`_${name}`)) ?? name;
    const calls = reply.calls?.map(([name, given], index) => ({
      index,
      id: `call_${step}_${index}`,
      type: "function",
      function: { name: offered(name), arguments: JSON.stringify(given) },
    }));
    const body = reply.status
      ? { error: { message: reply.text } }
      : {
          choices: [{ message: { content: reply.text ?? "", reasoning: reply.reasoning, tool_calls: calls } }],
          usage: { prompt_tokens: texts.join().length >> 2, completion_tokens: 200, cost: reply.cost ?? 0.01 },
        };
    return { status: reply.status ?? 200, body };
  };
  const server = createServer((request, response) => {
    const send = ({ status, body }: { status: number; body: object }) =>
      void response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(body));
    if (!request.url?.endsWith("/chat/completions")) return send({ status: 404, body: {} });
    void json(request)
      .then((chat) => answer(chat as Chat))
      .then(send);
  });
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  const stop = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, scripts, stop };
}

/** Something for a script to wait on until the test lets it go. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { opened, open };
}
