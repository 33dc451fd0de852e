// Lists the pins, each with a button that removes it.
export default async function show({ root, storage }) {
  const list = document.createElement("ul");
  for (const { key, value } of await storage.list("pin/")) {
    const done = Object.assign(document.createElement("button"), { textContent: "Done" });
    done.onclick = () => storage.remove(key).then(() => show({ root, storage }));
    list.appendChild(document.createElement("li")).append(value, " ", done);
  }
  root.replaceChildren(list.children.length > 0 ? list : "Nothing is pinned.");
}
