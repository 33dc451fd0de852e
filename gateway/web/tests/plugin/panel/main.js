import { label } from "./parts/label.js";

export default async function ({ root, storage }) {
  const button = root.appendChild(root.ownerDocument.createElement("button"));
  const count = async () => Number((await storage.get("count")) ?? 0);
  const show = async () => (button.textContent = label(await count()));
  button.onclick = async () => storage.set("count", (await count()) + 1).then(show);
  await show();
}
