import { expect, type Page } from "@playwright/test";
import { press } from ".";
import type { showcase } from "./showcase";

async function settle(page: Page) {
  await expect(page.locator("h1, main > .empty").filter({ visible: true })).toHaveCount(1);
  await expect(page.locator(".loading, .prose > .verbatim")).toHaveCount(0);
}

/** Goes to a screen as a link would, and waits until it has loaded. */
export async function visit(page: Page, path: string) {
  await page.evaluate(
    (path) => (history.pushState(null, "", path), new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))),
    path,
  );
  await settle(page);
}

/** Visits every screen, then the larger dialogs, and calls `look` once each has loaded. It works in any language. */
export async function tour(page: Page, screens: Awaited<ReturnType<typeof showcase>>, look: (name: string) => Promise<unknown>) {
  for (const [name, path] of Object.entries(screens)) {
    await visit(page, path);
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
    await visit(page, path);
    await press(page.locator(opener).first());
    await page.getByRole("dialog").waitFor();
    await settle(page);
    await look(name);
    await page.keyboard.press("Escape");
  }
}
