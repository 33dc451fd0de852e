import { test } from "./harness";
import { showcase } from "./harness/showcase";
import { tour } from "./harness/tour";

test("takes a picture of every screen", async ({ houle, page }) => {
  test.setTimeout(0);
  const screens = await showcase(houle);
  await page.goto(await houle.link("/"));
  const shoot = (look: string) =>
    tour(page, screens, (name) => page.screenshot({ path: `test-results/screens/${look}-${name}.png`, animations: "disabled" }));
  await shoot("light");
  await page.emulateMedia({ colorScheme: "dark" });
  await shoot("dark");
  await houle.api("SetPreferences", { language: "fr", theme: "light" });
  await page.setViewportSize({ width: 390, height: 780 });
  await page.reload();
  await page.locator("html[lang=fr]").waitFor();
  await shoot("phone");
});
