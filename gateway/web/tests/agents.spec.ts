import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { button, choose, expect, field, link, press, submit, test } from "./harness";
import { shell } from "./harness/model";

test("a chat takes a pasted image, keeps its draft, asks permission, delegates, and shows an error in place", async ({
  houle,
  project,
  page,
  browser,
  open,
}) => {
  const helper = await houle.addAgent(() => ({ text: "Forty-two." }));
  const agent = await houle.addAgent(({ last, images }) => {
    if (last.includes("Look")) return { text: `I see **${images}** image.` };
    if (last.includes("Write")) return shell("echo kept > note.txt");
    if (last.includes("Ask")) return { calls: [["ask_agent", { agent: helper, message: "What is the answer?" }]] };
    return last.includes("Fail") ? { status: 400, text: "The provider says no." } : { text: `Heard: ${last}` };
  });
  await houle.api("SetPermissions", { projectId: project.id, permissions: { shell: "VERDICT_ASK" } });
  await open(`/agents`);
  await button(page, new RegExp(`^${agent}\\b`)).click();
  const box = field(page, `Message ${agent}`);
  const say = async (text: string) => {
    await box.fill(text);
    await box.press("Enter");
    await expect(box).toHaveValue("");
  };
  const transcript = page.getByRole("log");

  await box.evaluate(
    (box, bytes) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([new Uint8Array(bytes)], "icon.png", { type: "image/png" }));
      box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    },
    [...readFileSync(resolve(import.meta.dirname, "../public/icon-192.png"))],
  );
  await expect(page.getByAltText("Attached image")).toHaveJSProperty("naturalWidth", 192);
  await box.fill("Look at this");
  await expect.poll(async () => (await houle.api("GetConversation", { projectId: project.id, agent })).draft?.text).toBe("Look at this");
  const elsewhere = await browser.newPage();
  await elsewhere.goto(await houle.link(`/p/${project.id}/agents`));
  await button(elsewhere, new RegExp(`^${agent}\\b`)).click();
  await expect(field(elsewhere, `Message ${agent}`)).toHaveValue("Look at this");
  await box.press("Enter");
  await expect(transcript.locator("strong")).toHaveText("1");
  await expect(transcript.getByAltText("Attached image")).toBeVisible();

  await say("Write a note");
  await expect(page.locator(".asked")).toContainText("echo kept > note.txt");
  await link(elsewhere, /^Home/).click();
  await expect(elsewhere.getByRole("region", { name: "Needs you" })).toContainText("Permission request");
  await press(button(elsewhere, "Allow"));
  await expect(transcript).toContainText("Heard:");
  await elsewhere.close();
  expect(readFileSync(join(project.path, "note.txt"), "utf8")).toBe("kept\n");

  await say("Ask the helper");
  await press(button(page.getByRole("group", { name: /ask_agent/ }), "Allow"));
  await expect(transcript).toContainText(/Heard:.*Forty-two/s);
  await expect(transcript.locator(".entry", { hasText: "ask_agent" }).locator("time[datetime]")).toBeVisible();
  await say("Fail now");
  await expect(transcript.locator("[data-kind=ENTRY_KIND_ERROR]")).toContainText("The provider says no.");

  const header = page.locator(".talk-header");
  const session = async () => (await houle.api("GetConversation", { projectId: project.id, agent })).jobId;
  const first = await session();
  await choose(page, "Start afresh", header);
  await expect.poll(session).not.toBe(first);
  await page.reload(); // or "Ready" might still be the first session's
  await expect(header.locator(".status")).toHaveText("Ready");
  await press(button(header, "Stop"));
  await expect(header.locator(".status")).toHaveText("Stopped");
  await link(page, "Background").click();
  await expect(page.getByRole("region", { name: "Delegations" })).toContainText(new RegExp(`${agent} → ${helper}.*Forty-two`));
});

test("a terminal runs the real Claude Code, takes keys, and is still there after a reload", async ({ houle, project, page, open }) => {
  const agent = await houle.addClaude();
  await open("/agents");
  await button(page, new RegExp(`^${agent}\\b`)).click();
  await page.getByRole("radio", { name: "Terminal" }).check();
  await button(page, "Open the terminal").click();
  const screen = page.locator(".xterm-rows");
  await expect(screen).toContainText("Claude Code");
  await expect(screen).toContainText("❯");
  await page.keyboard.type("déjà typed");
  await expect(screen).toContainText("déjà typed");
  await page.reload();
  await expect(screen).toContainText("déjà typed");
  await page.keyboard.press("Control+Shift+Period");
  await expect(page.getByRole("main")).toBeFocused();
  await button(page, "Stop").click();
  await expect(page.getByText("This terminal's session has ended.")).toBeVisible();
  expect((await houle.api("GetConversation", { projectId: project.id, agent })).state).toBe("CONVERSATION_STATE_STOPPED");
});

test("profiles, secrets, permissions, commands and background tasks are set from their screens", async ({ houle, project, page, open }) => {
  const name = await houle.addClaude();
  await open("/agents/secrets");
  await button(page, "New secret").click();
  await field(page, "Name").fill("second");
  await field(page, "Value").fill("made-up-too");
  await submit(page, "Save");

  await link(page, "Profiles").click();
  await press(button(page, `Edit ${name}`));
  const suggestion = page.getByRole("group", { name: "Suggested models" }).getByRole("button").first();
  await expect(suggestion.locator(".badge")).toBeVisible();
  await press(suggestion);
  const model = await suggestion.locator("code").innerText();
  await field(page, "API key").selectOption("second");
  await submit(page, "Save");
  expect((await houle.api("ListProfiles", {})).profiles).toContainEqual(expect.objectContaining({ name, model, secret: "second" }));

  await press(button(page, "Edit codex"));
  await field(page, "Price of output").fill("2.5");
  await submit(page, "Save");
  expect((await houle.api("ListProfiles", {})).profiles.find(({ name }) => name === "codex")?.price).toEqual({ input: 0, output: 2.5 });

  await link(page, "Permissions").click();
  await page.getByRole("radiogroup", { name: "Delete files" }).getByLabel("Deny").check();
  await button(page, "Save").click();
  await expect.poll(async () => (await houle.api("GetPermissions", { projectId: project.id })).delete).toBe("VERDICT_DENY");

  await link(page, "Background").click();
  await button(page, "Run a command").click();
  await field(page, "Command").fill("echo $((6 * 7)); sleep 600");
  await submit(page, "Run");
  await expect(page.getByRole("log").locator("[data-kind=ENTRY_KIND_OUTPUT]")).toContainText("42");
  await press(button(page, "Stop"));
  await expect(page.getByRole("region", { name: "Background tasks" })).toContainText("Cancelled");

  await link(page, "Settings").click();
  await page.getByRole("textbox", { name: "Context" }).fill("A shop.");
  await button(page, "Save").click();
  await expect.poll(async () => (await houle.api("GetProjectContext", { projectId: project.id })).text).toBe("A shop.");
  await link(page, "Commands").click();
  await expect(field(page, "Tests")).toHaveAttribute("placeholder", "test -f houle.yaml");
  await field(page, "Lint").fill("true");
  await button(page, "Save").click();
  await expect
    .poll(async () => (await houle.api("ListGates", { projectId: project.id })).gates.map(({ check }) => check?.command))
    .toContain("true");
});
