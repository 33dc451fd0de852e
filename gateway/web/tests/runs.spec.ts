import { button, choose, expect, field, link, press, state, submit, task, test, writeOwnFile } from "./harness";
import { gate, shell } from "./harness/model";

test("a goal becomes a plan, is approved, runs, and is reviewed, followed up, synced and dropped", async ({
  houle,
  project,
  page,
  open,
}) => {
  const plan = JSON.stringify({ title: "Greet", tasks: [task("hello"), task("bye"), task("both", "hello", "bye")] });
  const agentCommand = `if [ -z "$HOULE_TASK" ]; then echo '${plan}' | houle plan submit; else ${writeOwnFile}; grep 'Say it louder' "$HOULE_BRIEF" && echo HELLO > hello.txt; true; fi`;
  await houle.api("UpdateProjectSettings", { projectId: project.id, settings: { run: { agentCommand } } });
  await open();
  await field(page, "Goal").fill("Greet visitors");
  await button(page, "Draft a plan").click();
  await expect(page.locator(".task-card")).toHaveCount(3);
  await expect(page.locator(".task-card", { hasText: "Write both" })).toContainText("Waits for hello, bye");
  await expect(page.locator(".react-flow__edge.critical")).toHaveCount(1);

  await link(page, /^Home/).click();
  await expect(page.getByRole("region", { name: "Needs you" })).toContainText("Plan to approve");
  await press(link(page, "Look it over"));
  await button(page, "Approve and run").click();
  await expect(page.getByRole("dialog")).toContainText("test -f houle.yaml");
  await submit(page, "Approve and run");
  await expect(state(page)).toHaveText("Completed");
  await expect(page.locator(".lane a")).toHaveCount(3);
  await expect(page.getByRole("region", { name: "Wave reports" }).locator(".badge", { hasText: "Passed" })).toHaveCount(4);

  await link(page, "Review the result").click();
  const change = page.locator("details", { hasText: "Write hello" }).first();
  await change.locator("summary").click();
  await expect(change).toContainText("Proven");
  await button(page, "Comment on line 1").click();
  await field(page, "Comment").fill("Say it louder");
  await button(page, "Send as a follow-up task").click();
  await submit(page, "Add and run");
  // The screen's "Completed" may be the one from before, so the server is asked.
  const completedWith = async (tasks: number) => {
    const { runId } = await houle.api("GetPlan", { projectId: project.id, planId: "1" });
    const run = () => houle.api("GetRun", { projectId: project.id, runId });
    await expect.poll(() => run().then((run) => [run.state, run.tasks.length])).toEqual(["RUN_STATE_COMPLETED", tasks]);
    await expect(state(page)).toHaveText("Completed");
  };
  await completedWith(4);
  await expect(page.locator(".lane a")).toHaveCount(4);
  const onBranch = (path: string) => houle.git(project.path, "show", `houle/greet:${path}`);
  await expect.poll(() => onBranch("hello.txt")).toBe("HELLO");

  await houle.commit(project.path, { "mine.txt": "mine" }, "Meanwhile");
  await page.reload();
  await link(page, "Review").click();
  await expect(page.getByText("has 1 commit that this result lacks")).toBeVisible();
  await button(page, "Sync").click();
  await completedWith(5);
  await expect.poll(() => onBranch("")).toContain("mine.txt");
  await expect(page.getByText("The result is up to date")).toBeVisible();

  const both = page.locator("details", { hasText: "Write both" }).first();
  await press(both.locator("summary"));
  await choose(page, "Drop", both);
  await submit(page, "Drop");
  await completedWith(6);
  await expect.poll(() => onBranch("")).not.toContain("both.txt");

  await press(button(page, "Open a pull request"));
  await expect(page.getByRole("alert")).toContainText(/remote|gh/);
});

test("steering reaches a working agent, and what it writes stays text", async ({ houle, project, page, open }) => {
  const steered = gate();
  const agent = await houle.addAgent(async ({ step, told, last }) => {
    if (step === 0)
      return shell(
        "true",
        'Starting. <img src="/x" onerror="throw 1"> ![logo](http://127.0.0.1:9/logo.png) [run](javascript:alert(1)) **bold**',
      );
    await steered.opened;
    if (last.includes("written")) return { text: "All done." };
    return shell(told.includes("in French") ? "echo bonjour > hello.txt; echo written" : `sleep 0.2; echo ${step}`);
  });
  const plan = await houle.importPlan(project.id, { title: "Greet", tasks: [task("hello")] });
  const run = await houle.api("StartRun", { projectId: project.id, planId: plan.id, options: { agent } });
  await open(`/runs/${run.id}/tasks/hello`);
  const transcript = page.getByRole("log");
  await expect(transcript.locator("strong")).toHaveText("bold");
  await expect(transcript).toContainText('<img src="/x" onerror="throw 1">');
  await expect(transcript.locator("img, a[href^=javascript]")).toHaveCount(0);

  await field(page, "Steer the agent").fill("Say it in French");
  await field(page, "Steer the agent").press("Enter");
  await expect(field(page, "Steer the agent")).toHaveValue("");
  steered.open();
  await expect(transcript).toContainText("Say it in French");
  await expect(state(page)).toHaveText("Done");
  await expect(transcript.locator(".entry:not(:has(time[datetime]))")).toHaveCount(0);
  await link(page, "Diff").click();
  await expect(page.locator(".diff-code-insert")).toHaveText("bonjour");
  await link(page, "Evidence").click();
  await expect(page.getByRole("region", { name: "Steps" })).toContainText(/Proven.*test -f hello.txt/);
  await link(page, "Brief").click();
  await expect(page.locator(".prose")).toContainText("Write hello.txt");
});

test("a spent budget and a failed task wait in the inbox, and a run pauses, resumes and is cancelled", async ({
  houle,
  project,
  page,
  open,
}) => {
  let phase = "spend";
  const agent = await houle.addAgent(({ step }) =>
    phase === "spend" ? { ...shell(`sleep 1; echo ${step}`), cost: 2 } : phase === "fail" ? { text: "Done, I think." } : shell("sleep 600"),
  );
  const plan = await houle.importPlan(project.id, { title: "Greet", tasks: [task("hello")] });
  await open();
  const inbox = page.getByRole("region", { name: "Needs you" });
  const run = await houle.api("StartRun", { projectId: project.id, planId: plan.id, options: { agent, budgetUsd: 1, retries: 0 } });
  await press(button(inbox, "Raise the budget"));
  phase = "fail";
  await field(page, "Budget, in dollars").fill("100");
  await submit(page, "Resume");
  await expect(inbox).toContainText("Failed task");
  phase = "work";
  await press(button(inbox, "Retry"));
  await expect(inbox).toContainText("Nothing needs you.");

  await press(link(page.getByRole("region", { name: "Live runs" }), "Greet"));
  await expect(page).toHaveURL(new RegExp(run.id));
  await expect(page.locator(".figures")).toContainText("/ $100.00");
  await button(page, "Pause").click();
  await expect(state(page)).toHaveText("Paused");
  await button(page, "Resume").click();
  await expect(state(page)).toHaveText("Running");
  await choose(page, "Cancel the run");
  await submit(page, "Cancel the run");
  await expect(state(page)).toHaveText("Cancelled");
  await link(page, "Review").click();
  await expect(button(page, "Follow-up task")).toBeDisabled();
});
