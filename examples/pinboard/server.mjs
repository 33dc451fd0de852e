// An MCP server on stdio, written without the SDK so that the plugin needs nothing installed.
import { createInterface } from "node:readline";

const storage = process.env.HOULE_STORAGE;

const tools = {
  pin: {
    description: "Pin a question or a remark for a person to read later.",
    inputSchema: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
    async call({ text }) {
      const pin = { key: `pin/${new Date().toISOString()}/${crypto.randomUUID()}`, value: text };
      const reply = await fetch(storage, { method: "PUT", body: JSON.stringify(pin) });
      return reply.ok ? "Pinned." : (await reply.json()).message;
    },
  },
  read_what_other_agents_have_pinned: {
    description: "Read the first hundred pins.",
    inputSchema: { type: "object" },
    annotations: { readOnlyHint: true },
    async call() {
      const { values } = await (await fetch(`${storage}?prefix=pin/`)).json();
      return values.map((pin) => pin.value).join("\n") || "Nothing is pinned.";
    },
  },
};

const methods = {
  initialize: () => ({ protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "pinboard", version: "1.0.0" } }),
  "tools/list": () => ({ tools: Object.entries(tools).map(([name, tool]) => ({ name, ...tool })) }),
  "tools/call": async (call) => ({ content: [{ type: "text", text: await tools[call.name].call(call.arguments) }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) {
    const answer = methods[method]
      ? { result: await methods[method](params) }
      : { error: { code: -32601, message: `No method ${method}` } };
    console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
  }
}
