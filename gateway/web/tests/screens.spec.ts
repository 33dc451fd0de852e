import { AxeBuilder } from "@axe-core/playwright";
import { button, expect, press, test } from "./harness";
import { showcase } from "./harness/showcase";
import { tour, visit } from "./harness/tour";

test.afterEach(({ houle }) => houle.api("SetPreferences", {}));

// They share one showcase.
test.describe.configure({ mode: "serial" });
let screens: Awaited<ReturnType<typeof showcase>>;
test.beforeAll(async ({ houle }) => void (screens = await showcase(houle)));

test("every screen passes axe and fits: light on a desktop, then dark and in French on a phone", async ({ houle, page }) => {
  const faults: string[] = [];
  const inspect = async (name: string) => {
    const { violations } = await new AxeBuilder({ page })
      .setLegacyMode()
      .options({ resultTypes: ["violations"] })
      .analyze();
    for (const { id, impact, nodes } of violations) {
      if (impact === "serious" || impact === "critical") faults.push(`${name}: ${id}: ${nodes[0]!.html} ${nodes[0]!.failureSummary}`);
    }
    const tooWide = await page
      .locator("html, .page-header, .page-body, .aside-body, .overlay")
      .evaluateAll((parts) => parts.filter((part) => part.scrollWidth > part.clientWidth).map((part) => part.classList.value));
    faults.push(...tooWide.map((part) => `${name}: "${part}" scrolls sideways`));
    faults.push(...(await page.locator(".unanswered [role=alert]").allTextContents()).map((error) => `${name}: ${error}`));
  };
  await page.emulateMedia({ reducedMotion: "reduce" });
  await page.goto(await houle.link("/"));
  await tour(page, screens, inspect);

  await houle.api("SetPreferences", { language: "fr", theme: "dark" });
  await page.setViewportSize({ width: 375, height: 700 });
  await page.reload();
  await expect(page.getByRole("link", { name: "Réglages" })).toBeInViewport();
  await tour(page, screens, (name) => inspect(`phone ${name}`));
  expect(faults).toEqual([]);
});

test("a viewer is offered nothing that changes anything, and no screen asks for what they may not read", async ({ houle, page }) => {
  const user = houle.unique("viewer");
  await houle.api("CreateUser", { name: user });
  await houle.api("SetMember", { projectId: screens.home.split("/")[2], user, role: "ROLE_VIEWER" });
  const refused: string[] = [];
  page.on("response", (reply) => reply.status() === 403 && refused.push(reply.url()));
  await page.goto(await houle.link("/", (await houle.api("CreateToken", { user, name: "test" })).token));

  const offered = new Set<string>();
  for (const path of Object.values(screens).filter((path) => path.startsWith("/p/"))) {
    await visit(page, path);
    const names = await page
      .locator("main")
      .locator("button.button:enabled, textarea:enabled, .colour, .diff-gutter button")
      .evaluateAll((controls) => controls.map((control) => control.ariaLabel ?? control.textContent));
    names.forEach((name) => offered.add(name));
    for (const menu of await button(page, "More actions").all()) {
      await press(menu);
      await expect(page.getByRole("menu")).toBeVisible();
      (await page.getByRole("menuitem").allTextContents()).forEach((name) => offered.add(name));
      await page.keyboard.press("Escape");
      await expect(page.getByRole("menu")).toHaveCount(0);
    }
  }
  const harmless = /^(Open in its own window|More actions|Close|Copy|Fit|Zoom (in|out)|Latest|Download as .*|See the plan)$/;
  expect([...offered].filter((name) => !harmless.test(name))).toEqual([]);
  expect([...offered]).toContain("Download as YAML");
  expect(refused).toEqual([]);
});
