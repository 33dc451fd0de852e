import { button, choose, expect, field, link, submit, test } from "./harness";

test("notes are written, found with a reason, linked, edited and invalidated", async ({ houle, project, page, open }) => {
  await open("/memory");
  await button(page, "New note").click();
  await field(page, "Title").fill("Spreadsheets need a BOM");
  await field(page, "Text").fill("Or accents are garbled.");
  await submit(page, "Save");
  await houle.api("CreateNote", {
    projectId: project.id,
    note: { kind: "NOTE_KIND_DECISION", status: "NOTE_STATUS_PROPOSED", title: "Write UTF-8", text: "Every tool reads it." },
  });

  const details = page.getByRole("complementary");
  await choose(page, "Link to another note", details);
  await field(page.getByRole("dialog"), "Search memory").fill("tool");
  await field(page, "Note").selectOption({ label: "Write UTF-8" });
  await submit(page, "Link");
  await field(page, "Search memory").fill("accents");
  await expect(page.locator(".because").first()).toContainText("accent");

  await link(page, "Graph").click();
  await expect(page.locator(".link-graph line")).toHaveCount(1);
  await button(page, /^Write UTF-8 · Decision · Energy/).press("Enter");
  await button(details, "Confirm").click();
  await expect(details).toContainText("Active");
  await button(details, "Edit").click();
  await field(page, "Rationale").fill("Changed.");
  await submit(page, "Save");
  await expect(details).toContainText("Changed.");
  await choose(page, "Invalidate", details);
  await field(page, "Why it no longer holds").fill("We write Parquet now.");
  await submit(page, "Invalidate");
  await expect(details).toContainText("Invalidated");

  await link(page, "Personas").click();
  await button(page, "New persona").click();
  await field(page, "Name").fill("reviewer");
  await field(page, "Description").fill("Reads diffs.");
  await field(page, "Instructions").fill("Be exact.");
  await submit(page, "Save");
  await button(page, "Edit").click();
  await expect(field(page, "Instructions")).toHaveValue("Be exact.");
});
