import { expect, type Page } from "@playwright/test";
import type { showcase } from "./showcase";

/** Visits every screen, then the larger dialogs, and calls `look` once each has loaded. It works in any language. */
export async function tour(page: Page, screens: Awaited<ReturnType<typeof showcase>>, look: (name: string) => Promise<unknown>) {
  const settle = async () => {
    await page.locator("h1").waitFor();
    await expect(page.locator(".loading, .prose > .verbatim")).toHaveCount(0);
  };
  const visit = async (path: string) => {
    await page.evaluate(
      (path) => (history.pushState(null, "", path), new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))),
      path,
    );
    await settle();
  };
  for (const [name, path] of Object.entries(screens)) {
    await visit(path);
    await look(name);
  }
  const primary = ".page-header .primary";
  const dialogs: [string, string, string][] = [
    ["approve", screens.draft, primary],
    ["edit-task", screens["graph-task"], ".aside-body > .row:last-child .button"],
    ["new-schedule", screens.schedules, primary],
    ["new-profile", screens.profiles, primary],
    ["palette", screens.home, ".search"],
  ];
  for (const [name, path, opener] of dialogs) {
    await visit(path);
    await page.locator(opener).first().click();
    await page.getByRole("dialog").waitFor();
    await settle();
    await look(name);
    await page.keyboard.press("Escape");
  }
}
