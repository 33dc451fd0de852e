import { place, card } from "../src/screens/plans/layout";
import { button, choose, expect, field, link, submit, task, test } from "./harness";

test("a dropped file becomes a plan, whose tasks, steps and dependencies are edited", async ({ houle, project, page, open }) => {
  await open("/plans");
  await expect(page.getByText("The backlog is empty")).toBeVisible();
  const drop = async (content: string) => {
    const dataTransfer = await page.evaluateHandle((content) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([content], "plan.json"));
      return transfer;
    }, content);
    await page.dispatchEvent("main", "drop", { dataTransfer });
  };
  await drop(JSON.stringify({ title: "Café ☕", tasks: [task("a", "nothing")] }));
  await expect(page.getByRole("alert")).toContainText("nothing");
  await button(page, "Dismiss").click();
  await drop(JSON.stringify({ title: "Café ☕", tasks: [task("a"), task("b"), task("c", "a")] }));
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Café ☕");

  const cardOf = (key: string) => page.locator(`.react-flow__node[data-id=${key}]`);
  await expect(page.locator(".react-flow__edge")).toHaveCount(1);
  await cardOf("b").click({ trial: true }); // which waits until the graph stands still
  await cardOf("b").locator(".source").dragTo(cardOf("c").locator(".target"), { force: true, steps: 5 });
  await expect(cardOf("c")).toContainText("Waits for a, b");

  await cardOf("a").click();
  await button(page, "Edit").click();
  await field(page, "Needs").selectOption("c");
  await button(page, "Add a step").click();
  await field(page, "Step 2").fill("Come first");
  await button(page, "Move up").click();
  await button(page, "Save").click();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText(/a.*c/);
  await button(page, "Remove c").click();
  await submit(page, "Save");
  await expect(page.locator(".steps li")).toHaveText([/Come first/, /Write a.txt/]);

  await choose(page, "Remove", page.getByRole("complementary"));
  await submit(page, "Remove");
  await link(page, "Board").click();
  await expect(page.getByRole("region", { name: "Pending" }).locator(".task-card")).toHaveCount(2);
  await link(page, "List").click();
  await houle.api("AddTask", { projectId: project.id, planId: "1", task: { key: "d", title: "From elsewhere", needs: ["c"] } });
  await expect(button(page, /From elsewhere/)).toContainText("Wave 3");
});

test("a ticket is talked over with the assistant beside it", async ({ houle, project, page, open }) => {
  const agentCommand = `grep -q 'Make it precise' "$HOULE_BRIEF" && houle ticket edit 1 --description 'In **English**' >/dev/null && echo Edited.`;
  await houle.api("UpdateProjectSettings", { projectId: project.id, settings: { run: { agentCommand } } });
  await open("/plans");
  await button(page, "New ticket").click();
  await field(page, "Title").fill("Greet visitors");
  await submit(page, "Save");
  await field(page, "Ask the assistant").fill("Make it precise");
  await field(page, "Ask the assistant").press("Enter");
  await expect(page.getByRole("log")).toContainText("Edited.");
  await expect(page.locator(".page-body strong")).toHaveText("English");
});

test("no two cards of a random graph overlap", () => {
  let seed = 9;
  const random = (below: number) => (seed = (seed * 48271) % 2147483647) % below;
  for (let round = 0; round < 50; round++) {
    const tasks: { key: string; wave: number; needs: string[] }[] = [];
    for (let index = 0; index < 60; index++) {
      const needs = tasks.filter(() => random(25) === 0);
      tasks.push({ key: String(index), wave: 1 + Math.max(0, ...needs.map(({ wave }) => wave)), needs: needs.map(({ key }) => key) });
    }
    const spots = [...place(tasks).values()];
    expect(spots.filter((a) => !(a.y >= 0) || spots.some((b) => a !== b && a.x === b.x && Math.abs(a.y - b.y) < card.height))).toEqual([]);
  }
});
