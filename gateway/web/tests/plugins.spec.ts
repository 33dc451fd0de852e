import { resolve } from "node:path";
import { button, expect, link, test } from "./harness";

test("a plugin's panel keeps its own storage, and reaches nothing else", async ({ houle, project, page, open, complaints }) => {
  await houle.cli(["plugin", "install", resolve(import.meta.dirname, "plugin")], project.path);
  await open("/settings/plugins");
  await button(page.getByRole("listitem").filter({ hasText: "Counts clicks." }), "Enable").click();
  await link(page, "Counter").click();
  const panel = page.frameLocator("iframe");
  await button(panel, "Count: 0").click();
  await expect(button(panel, "Count: 1")).toBeVisible();
  await page.reload();
  await expect(button(panel, "Count: 1")).toBeVisible();
  expect((await houle.api("ListPluginValues", { projectId: project.id, pluginId: "counter" })).values).toEqual([
    { key: "count", value: "1" },
  ]);

  const reached = await panel.locator("body").evaluate(async () => {
    const tries = [
      () => parent.document.title,
      () => localStorage.length,
      () => document.cookie,
      () => fetch("/icon.svg", { mode: "no-cors" }),
    ];
    return (await Promise.allSettled(tries.map((attempt) => Promise.resolve().then(attempt as () => unknown)))).map(({ status }) => status);
  });
  expect(reached).toEqual(["rejected", "rejected", "rejected", "rejected"]);
  await expect.poll(() => complaints.join()).toContain("icon.svg");
  await page.close();
  complaints.splice(0, Infinity, ...complaints.filter((text) => !text.includes("icon.svg")));
});

test("the example plugin's panel lists its pins, and removes one", async ({ houle, project, page, open }) => {
  await houle.cli(["plugin", "install", resolve(import.meta.dirname, "../../../examples/pinboard")], project.path);
  const which = { projectId: project.id, pluginId: "pinboard" };
  await houle.api("SetPluginEnabled", { ...which, enabled: true });
  await houle.api("PutPluginValue", { ...which, key: "pin/1", value: "<b>Tabs</b> or spaces?" });
  await open();
  await link(page, "Pinboard").click();
  const panel = page.frameLocator("iframe");
  await expect(panel.getByRole("listitem")).toHaveText(["<b>Tabs</b> or spaces? Done"]);
  await button(panel, "Done").click();
  await expect(panel.getByText("Nothing is pinned.")).toBeVisible();
});
