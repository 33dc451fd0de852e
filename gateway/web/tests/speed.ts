import type { Page } from "@playwright/test";
import { expect, task, test } from "./harness";

const quantile = (values: number[], share: number) => values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1]!.toFixed(0);

const say = (what: string, values: number[]) =>
  console.log(`${what}: median ${quantile(values, 0.5)} ms, 95th percentile ${quantile(values, 0.95)} ms (${values.length} samples)`);

/** Runs in the page. It answers with the time of the frame that follows a text's appearing. */
function drawn(text: string) {
  return new Promise<number>((answer) => {
    const watcher = new MutationObserver(() => {
      if (!document.querySelector("main")?.textContent.includes(text)) return;
      watcher.disconnect();
      requestAnimationFrame(() => setTimeout(() => answer(Date.now())));
    });
    watcher.observe(document, { subtree: true, childList: true, characterData: true });
  });
}

async function timeToOpen(page: Page, url: string, text: string) {
  await page.addInitScript(`window.drawn = (${drawn.toString()})(${JSON.stringify(text)})`);
  await page.goto(url, { waitUntil: "commit" });
  return page.evaluate<number>("window.drawn.then((at) => at - performance.timeOrigin)");
}

/** The time between frames while something scrolls by so many pixels a frame. At 60 frames a second it is 17 ms. */
function frames(page: Page, selector: string, deltaX: number, deltaY: number) {
  return page.locator(selector).evaluate(
    async (target, [deltaX, deltaY]) => {
      const gaps: number[] = [];
      for (let last = await new Promise(requestAnimationFrame); gaps.length < 240;) {
        target.dispatchEvent(new WheelEvent("wheel", { deltaX, deltaY, bubbles: true, cancelable: true }));
        target.scrollBy(0, deltaY!);
        const now = await new Promise(requestAnimationFrame);
        gaps.push(now - last);
        last = now;
      }
      return gaps;
    },
    [deltaX, deltaY],
  );
}

/** The processor time of the page's main thread, which a busy machine changes far less than it does the clock. */
async function withWork<T>(page: Page, what: string, count: number, measured: () => Promise<T>) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const result = await measured();
  const { metrics } = await session.send("Performance.getMetrics");
  const each = (metric: string) => ((1000 * metrics.find(({ name }) => name === metric)!.value) / count).toFixed(1);
  console.log(
    `  main thread's work for ${what}: ${each("TaskDuration")} ms, of which script ${each("ScriptDuration")}, style ${each("RecalcStyleDuration")} and layout ${each("LayoutDuration")}`,
  );
  await session.detach();
  return result;
}

/** So many waves of 25 tasks, each needing two of the wave before. */
const layered = (waves: number) => ({
  title: "Layered",
  tasks: Array.from({ length: waves * 25 }, (_, n) =>
    task(`t${n}`, ...(n < 25 ? [] : [n - 25, n - 25 - (n % 25) + ((n + 3) % 25)].map((need) => `t${need}`))),
  ),
});

test("first screen", async ({ houle, project, browser }) => {
  await houle.importPlan(project.id, layered(1));
  const times: number[] = [];
  let bytes = 0;
  while (times.length < 10) {
    const page = await browser.newPage();
    times.push(await timeToOpen(page, await houle.link(`/p/${project.id}`), "Plan to approve"));
    const scripts = await page.evaluate(() =>
      performance
        .getEntriesByType("resource")
        .filter(({ name }) => name.endsWith(".js"))
        .map((entry) => (entry as PerformanceResourceTiming).encodedBodySize),
    );
    bytes = scripts.reduce((sum, size) => sum + size);
    await page.close();
  }
  say("First screen, with an empty cache and signing in", times);
  console.log(`Its script: ${(bytes / 1000).toFixed(0)} kB compressed`);
});

for (const waves of [1, 40]) {
  test(`a graph of ${waves * 25} tasks`, async ({ houle, project, page }) => {
    const plan = await houle.importPlan(project.id, layered(waves));
    console.log(
      `Opening a graph of ${waves * 25} tasks: ${(await timeToOpen(page, await houle.link(`/p/${project.id}/plans/${plan.id}`), "Write t0")).toFixed(0)} ms`,
    );
    const delays: number[] = [];
    await withWork(page, "an edit", 40, async () => {
      while (delays.length < 40) {
        await page.waitForTimeout(400);
        const title = `Edit ${delays.length}.`;
        await page.evaluate(`void (window.drawn = (${drawn.toString()})(${JSON.stringify(title)}))`);
        const sent = Date.now();
        await houle.api("UpdateTask", { projectId: project.id, planId: plan.id, taskKey: "t0", title });
        delays.push((await page.evaluate<number>("window.drawn")) - sent);
      }
    });
    say("From sending another client's edit to its being on screen", delays);
    if (waves > 1)
      say("Between frames while it pans", await withWork(page, "a frame", 240, () => frames(page, ".react-flow__pane", 40, 5)));
  });
}

test("a transcript of 50,000 entries", async ({ houle, project, page }) => {
  // Each call and its result are two entries.
  const calls = Array.from({ length: 24_998 }, (_, n): [string, object] => [`tool_${n}`, { path: `src/file-${n}.js` }]);
  const agent = await houle.addAgent(({ step }) => (step === 0 ? { text: "The start.", calls } : { text: "The **end**." }));
  const plan = await houle.importPlan(project.id, { title: "Long", tasks: [task("a")] });
  const run = {
    projectId: project.id,
    runId: (await houle.api("StartRun", { projectId: project.id, planId: plan.id, options: { agent, retries: 0 } })).id,
  };
  await expect.poll(async () => (await houle.api("GetRun", run)).endedAt, { timeout: 400_000 }).toBeDefined();
  const opening = await timeToOpen(page, await houle.link(`/p/${project.id}/runs/${run.runId}/tasks/a`), "tool_24997");
  console.log(`Opening a transcript of 50,000 entries, to its end: ${opening.toFixed(0)} ms`);
  say("Between frames while it scrolls", await withWork(page, "a frame", 240, () => frames(page, ".scroller", 0, -60)));
});
