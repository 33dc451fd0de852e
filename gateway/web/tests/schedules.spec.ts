import { button, choose, expect, field, link, press, submit, task, test, writeOwnFile } from "./harness";

test("an agent's schedule notifies, waits for approval, then runs, is suspended and deleted", async ({
  houle,
  project,
  page,
  context,
  open,
}) => {
  await context.addInitScript(() => {
    // Headless Chromium always has the focus, and has nowhere to show a notification.
    document.hasFocus = () => false;
    Object.assign(window, {
      Notification: Object.assign(
        function (title: string, { body }: NotificationOptions) {
          sessionStorage.notified += `${title}: ${body}`;
        },
        { permission: "granted" },
      ),
    });
  });
  const plan = await houle.importPlan(project.id, { title: "Propose", tasks: [task("propose")] });
  await open();
  await expect(link(page, "Propose")).toBeVisible();
  const agentCommand = `houle schedule add --name nightly --daily 02:30 --command 'echo audited' && houle schedule add --name greedy --every 1m --command true && ${writeOwnFile}`;
  await houle.api("StartRun", { projectId: project.id, planId: plan.id, options: { agentCommand } });

  await press(link(page, "greedy"));
  await expect.poll(() => page.evaluate(() => String(sessionStorage.notified))).toContain(`Schedule to approve · ${project.name}: nightly`);
  const details = page.getByRole("complementary");
  await press(button(details, "Refuse"));
  await expect(details).toContainText("Refused");

  await button(page, "nightly").click();
  await expect(details).toContainText("echo audited");
  await expect(button(details, "Run now")).toHaveCount(0);
  await press(button(details, "Approve"));
  await press(button(details, "Run now"));
  await details.getByText("Succeeded").click();
  await expect(details.locator("details")).toContainText("audited");
  await press(button(details, "Suspend"));
  await expect(details).toContainText("Suspended");
  await press(button(details, "Resume"));
  await expect(details).toContainText("Active");
  await choose(page, "Delete", details);
  await submit(page, "Delete");
  await expect(button(page, "nightly")).toHaveCount(0);
});

test("a person's schedule is stored only after its summary", async ({ houle, project, page, open }) => {
  await open("/schedules");
  await button(page, "New schedule").click();
  await field(page, "Name").fill("report");
  await field(page, "Repeats").selectOption("weekly");
  await field(page, "Day").selectOption("fri");
  await field(page, "Time zone").fill("Mars/Olympus");
  await field(page, "It runs").selectOption("command");
  await field(page, "Command").fill("ls");
  await button(page, "Continue").click();
  await expect(page.getByRole("alert")).toContainText("Mars/Olympus");
  await field(page, "Time zone").fill("Europe/Paris");
  await button(page, "Continue").click();
  await expect(page.getByRole("dialog")).toContainText("Every Friday at 09:00, Europe/Paris");
  expect((await houle.api("ListSchedules", { projectId: project.id })).schedules).toEqual([]);
  await submit(page, "Activate");

  await button(page, "Edit").click();
  await field(page, "At").fill("17:30");
  await button(page, "Continue").click();
  await submit(page, "Save");
  await expect(page.getByRole("complementary")).toContainText(/Active.*Every Friday at 17:30/);
});
