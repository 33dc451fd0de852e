import { test as base, expect, type Locator, type Page } from "@playwright/test";
import type { Project } from "../../src/api/types.gen";
import { Houle } from "./houle";

export { expect };

interface Fixtures {
  project: Project;
  /** Opens a page of the project, signed in. */
  open: (path?: string) => Promise<void>;
  /** What went wrong in any window. A test that expects something takes it out. */
  complaints: string[];
}

export const test = base.extend<Fixtures, { houle: Houle }>({
  houle: [
    // eslint-disable-next-line no-empty-pattern
    async ({}, use) => {
      const houle = new Houle();
      await houle.start();
      await use(houle);
      await houle.stop();
    },
    { scope: "worker" },
  ],
  project: async ({ houle }, use) => use(await houle.addProject()),
  open: ({ houle, project, page }, use) => use(async (path = "") => void (await page.goto(await houle.link(`/p/${project.id}${path}`)))),

  // Every test also shows that nothing threw, broke the content security policy or was fetched from elsewhere.
  complaints: [
    async ({ context, houle }, use) => {
      const complaints: string[] = [];
      context.on("weberror", (thrown) => complaints.push(thrown.error().stack ?? thrown.error().message));
      context.on("console", (message) => /Content Security Policy/i.test(message.text()) && complaints.push(message.text()));
      context.on(
        "request",
        (request) => /^http/.test(request.url()) && !request.url().startsWith(houle.url) && complaints.push(`fetched ${request.url()}`),
      );
      await use(complaints);
      expect(complaints).toEqual([]);
    },
    { auto: true },
  ],
});

export const button = (page: Pick<Page, "getByRole">, name: string | RegExp) => page.getByRole("button", { name, exact: true });

export const link = (page: Pick<Page, "getByRole">, name: string | RegExp) => page.getByRole("link", { name, exact: true });

export const field = (page: Pick<Page, "getByLabel">, name: string) => page.getByLabel(name, { exact: true });

/** The state that stands beside the page's title. */
export const state = (page: Page) => page.locator(".page-title .status");

export async function choose(page: Page, item: string, within: Pick<Page, "getByRole"> = page.locator(".page-header")) {
  await button(within, "More actions").first().click();
  await page.getByRole("menuitem", { name: item, exact: true }).click();
}

/** For a control that may still move as its screen loads: a click whose press and release land apart is lost. */
export async function press(control: Locator) {
  await control.click({ trial: true });
  await control.press("Enter");
}

/** Submits the open dialog, and waits until it has been accepted. */
export async function submit(page: Page, name: string) {
  await press(button(page.getByRole("dialog"), name));
  await expect(page.getByRole("dialog")).toHaveCount(0);
}

/** A task that a command agent does by writing KEY.txt. */
export const task = (key: string, ...needs: string[]) => ({
  key,
  title: `Write ${key}`,
  needs,
  steps: [{ do: `Write ${key}.txt`, check: `test -f ${key}.txt` }],
});

export const writeOwnFile = 'echo "$HOULE_TASK" > "$HOULE_TASK.txt"';
