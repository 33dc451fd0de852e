import { AxeBuilder } from "@axe-core/playwright";
import { expect, test } from "./harness";
import { showcase } from "./harness/showcase";
import { tour } from "./harness/tour";

test.afterEach(({ houle }) => houle.api("SetPreferences", {}));

test("every screen passes axe and fits: light on a desktop, then dark and in French on a phone", async ({ houle, page }) => {
  const screens = await showcase(houle);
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
    faults.push(...(await page.locator(".unanswered").allTextContents()).map((error) => `${name}: ${error}`));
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
