import type { Page } from "@playwright/test";
import { button, expect, field, link, submit, task, test, writeOwnFile } from "./harness";
import { gate } from "./harness/model";

const tint = (page: Page) => page.locator(".frame").evaluate((frame) => (frame as HTMLElement).style.getPropertyValue("--tint"));

test("settings detach, with a retry if blocked, and a colour reaches both windows with no flash of the old one", async ({ page, open }) => {
  await open("/settings");
  await page.evaluate(() => {
    const allowed = window.open.bind(window);
    window.open = () => ((window.open = allowed), null);
  });
  await button(page, "Open in its own window").click();
  await expect(page.getByRole("alert")).toContainText("blocked the window");
  const [panel] = await Promise.all([page.waitForEvent("popup"), button(page, "Try again").click()]);
  await expect(panel.getByRole("heading", { level: 1 })).toHaveText("Project settings");
  await expect(panel.getByRole("navigation", { name: "Projects" })).toHaveCount(0);

  // The first window's read of "green" is held until "violet" has reached it. Any later read is held for good.
  const [read, release] = [gate(), gate()];
  await page.route("**/v1/projects", async (route) => {
    const response = await route.fetch();
    if (!(await response.text()).includes("#3a9a5b"))
      return void ((await response.text()).includes("#8155d6") || (await route.fulfill({ response })));
    read.open();
    await release.opened;
    await route.fulfill({ response });
  });
  await button(panel, "Green").click();
  await read.opened;
  await button(panel, "Violet").click();
  await expect.poll(() => tint(page)).toBe("#8155d6");
  // It reads again only once it has taken in the old answer.
  const again = page.waitForRequest("**/v1/projects");
  release.open();
  await again;
  await page.evaluate(() => new Promise((drawn) => setTimeout(() => requestAnimationFrame(drawn))));
  expect(await tint(page)).toBe("#8155d6"); // at once: it must never have gone back
  await expect.poll(() => tint(panel)).toBe("#8155d6");
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("a lost connection is shown, and the transcript goes on with no gap or repeat", async ({ houle, project, page, open }) => {
  let isCut = false;
  const sockets: { close: (options: { code: number }) => Promise<void> }[] = [];
  await page.routeWebSocket(/socket/, (socket) =>
    isCut ? socket.close({ code: 4000 }) : void sockets.push(socket, socket.connectToServer()),
  );
  const [cut, finished] = [gate(), gate()];
  const agent = await houle.addAgent(async ({ step }) => {
    if (step === 2) await cut.opened;
    if (step === 4) finished.open();
    return { text: `Line ${step}`, calls: step < 4 ? [["shell", { command: `echo ${step} > a.txt` }]] : undefined };
  });
  const plan = await houle.importPlan(project.id, { title: "Count", tasks: [task("a")] });
  const run = await houle.api("StartRun", { projectId: project.id, planId: plan.id, options: { agent } });
  await open(`/runs/${run.id}/tasks/a`);
  const lines = page.locator("[data-kind=ENTRY_KIND_TEXT] .prose");
  await expect(lines).toHaveCount(2);

  isCut = true;
  await Promise.all(sockets.map((socket) => socket.close({ code: 4000 })));
  await expect(page.getByText("Connection lost")).toBeVisible();
  cut.open();
  await finished.opened;
  isCut = false;
  await expect(lines).toHaveText([0, 1, 2, 3, 4].map((step) => `Line ${step}`));
  await expect(page.locator(".page-title .status")).toHaveText("Done");

  await houle.cli(["down"]);
  await expect(page.getByText("Connection lost")).toBeVisible();
  await houle.up();
  await houle.api("CreatePlan", { projectId: project.id, title: "After the restart", tasks: [task("any")] });
  await expect(link(page, /^Home/)).toContainText("1");
  await expect(page.getByText("Connection lost")).toHaveCount(0);
});

test("the keyboard alone moves about, and switching project loses nothing", async ({ houle, project, page, open }) => {
  const other = await houle.addProject();
  await houle.importPlan(project.id, { title: "Élan vital", tasks: [task("a")] });
  await open();
  await field(page, "Goal").fill("Half a thought");
  await page.keyboard.press("Control+k");
  await expect(page.getByRole("dialog").getByRole("combobox")).toBeFocused();
  await page.keyboard.type("elan");
  await expect(page.getByRole("option", { selected: true })).toContainText("Élan vital");
  await page.keyboard.press("Enter");
  await page.locator(".task-card").press("Enter");
  await expect(page.getByRole("complementary")).toContainText("test -f a.txt");

  await link(page, other.name).press("Enter");
  await expect(field(page, "Goal")).toHaveValue("");
  await link(page, new RegExp(`^${project.name}\\b`)).press("Enter");
  await expect(page.getByRole("complementary")).toContainText("test -f a.txt");
  await page.keyboard.type("gh");
  await expect(field(page, "Goal")).toHaveValue("Half a thought");
});

test("on a phone, a plan is approved and run", async ({ houle, project, page, open }) => {
  await houle.api("UpdateProjectSettings", { projectId: project.id, settings: { run: { agentCommand: writeOwnFile } } });
  await houle.importPlan(project.id, { title: "Greet", tasks: [task("a")] });
  await page.setViewportSize({ width: 360, height: 640 });
  await open();
  await link(page, "Look it over").click();
  await button(page, "Approve and run").click();
  await submit(page, "Approve and run");
  await expect(link(page, "Review the result")).toBeInViewport({ ratio: 1 });
});

test("it installs as an app, and a link signs in once", async ({ houle, project, page, browser, context }) => {
  const { url } = JSON.parse(await houle.cli(["ui", "--json"], project.path)) as { url: string };
  await page.goto(url);
  await expect(page.getByText("What should be done?")).toBeVisible();
  expect(page.url()).toBe(`${houle.url}/p/${project.id}`);
  const chromium = await context.newCDPSession(page);
  const obstacles = async () => (await chromium.send("Page.getInstallabilityErrors")).installabilityErrors.map(({ errorId }) => errorId);
  await expect.poll(async () => (await obstacles()).filter((id) => id !== "in-incognito")).toEqual([]);

  const stranger = await browser.newPage();
  await stranger.goto(url);
  await expect(stranger.getByRole("alert")).toContainText(/used|expired/);
  await stranger.close();
  await button(page, /^Account of/).click();
  await page.getByRole("menuitem", { name: "Sign out" }).click();
  await expect(page.getByRole("heading", { name: "Sign in to Houle" })).toBeVisible();
});

test("an admin adds a user, who sees only their project and keeps their own preferences", async ({ houle, project, page, browser }) => {
  const name = houle.unique("viewer");
  await page.goto(await houle.link("/team"));
  await button(page, "New user").click();
  await field(page, "Name").fill(name);
  await submit(page, "Create");
  await page.goto(`${houle.url}/p/${project.id}/settings/members`);
  await button(page, "Add a member").click();
  await field(page, "User").fill(name);
  await field(page, "Role").selectOption("ROLE_VIEWER");
  await submit(page, "Add");
  await link(page, "Audit log").click();
  await expect(page.getByRole("region", { name: "Audit log" })).toContainText("SetMember");

  await houle.addProject();
  const { token } = await houle.api("CreateToken", { user: name, name: "test" });
  const [first, second] = [await browser.newPage(), await browser.newPage()];
  await first.goto(await houle.link("/preferences", token));
  await expect(first.getByRole("navigation", { name: "Projects" }).getByRole("link")).toHaveText([project.name]);
  await Promise.all([first.waitForResponse((reply) => reply.request().method() === "PUT"), first.getByLabel("Français").click()]);
  await second.goto(await houle.link(`/p/${project.id}`, token));
  await expect(link(second, "Réglages")).toBeVisible();
  await page.reload();
  await expect(link(page, "Settings")).toBeVisible();
  await Promise.all([first.close(), second.close()]);
});
