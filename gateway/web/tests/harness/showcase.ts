import { resolve } from "node:path";
import { expect } from "@playwright/test";
import type { NoteKind } from "../../src/api/types.gen";
import type { Houle } from "./houle";
import { shell, type Script } from "./model";

const work: Record<string, [title: string, needs: string[], body: string]> = {
  encoder: [
    "Write the CSV encoder",
    [],
    'const quote = (field) =>\n  /[",\\n]/.test(field) ? `"${field.replaceAll(\'"\', \'""\')}"` : field;\n\nexport const row = (fields) => fields.map(String).map(quote).join(",");',
  ],
  query: ["Query a month of orders", [], "export const inMonth = (orders, month) => orders.filter(({ date }) => date.startsWith(month));"],
  money: ["Format amounts in cents", [], "export const amount = (cents) => (cents / 100).toFixed(2);"],
  access: ["Keep exports to accountants", [], 'export const mayExport = (user) => user.roles.includes("accountant");'],
  columns: ["Map an order to columns", ["encoder", "money"], "export const columns = (order) => [order.id, order.date, order.total];"],
  stream: [
    "Stream rows page by page",
    ["query", "encoder"],
    "export function* pages(rows) {\n  while (rows.length) yield rows.splice(0, 500);\n}",
  ],
  audit: ["Log each export", ["access"], "export const log = (user, month) => ({ by: user.id, month });"],
  endpoint: ["Serve /orders.csv", ["columns", "stream", "access"], 'export const route = "/orders.csv";'],
  filename: ["Name the file by month", ["stream"], "export const filename = (month) => `orders-${month}.csv`;"],
  button: ["Add the Export button", ["endpoint"], 'export const label = "Export";'],
  manual: ["Document the export", ["endpoint", "audit"], 'export const help = "Download a month of orders.";'],
};

const planOf = (title: string, keys: string[]) => ({
  title,
  goal: "Accountants can download **a month of orders** and open it in a spreadsheet.",
  constraints: ["No new dependency"],
  tasks: keys.map((key) => ({
    key,
    title: work[key]![0],
    needs: work[key]![1].filter((need) => keys.includes(need)),
    files: [`src/${key}.mjs`],
    steps: [{ do: work[key]![0], check: `node src/${key}.mjs` }],
  })),
});

const notes: [NoteKind, string, string][] = [
  ["NOTE_KIND_GOTCHA", "Excel needs a BOM to read UTF-8", "Without one, accented names in a CSV export are garbled."],
  ["NOTE_KIND_GUIDELINE", "Amounts are whole cents", "Never use floats for money. Format only at the edge."],
  ["NOTE_KIND_PATTERN", "Page through orders by id", "Offsets skip rows while orders arrive. Use the last id seen."],
  ["NOTE_KIND_GOTCHA", "A month ends in the shop's time zone", "An export cut at UTC midnight loses the last hour's orders."],
  ["NOTE_KIND_TIP", "Seed orders with the fixtures script", "It makes a year of orders in a second."],
  ["NOTE_KIND_DECISION", "Stream exports, don't queue them", "A month of orders takes two seconds, which is no reason for a job queue."],
];

/** Fills a project with something in every state, by using it. Returns the path of each screen. */
export async function showcase(houle: Houle) {
  await houle.addProject("billing");
  const { id: projectId, path } = await houle.addProject("storefront", {
    "houle.yaml": "build: node --check src/index.mjs\ntest: node src/index.mjs\n",
    "src/index.mjs": "export {};\n",
  });
  const ids: string[] = [];
  for (const [kind, title, text] of notes)
    ids.push((await houle.api("CreateNote", { projectId, note: { kind, title, text, files: ["src/"], tags: ["export"] } })).id);
  for (const [from, to] of [
    [0, 1],
    [0, 5],
    [2, 5],
    [2, 3],
    [3, 4],
    [1, 3],
  ] as const)
    await houle.api("LinkNote", { projectId, noteId: ids[from], otherNoteId: ids[to], weight: 0.3 + from / 5 });
  await houle.api("PutSkill", {
    projectId,
    skill: {
      name: "add-endpoint",
      description: "How to add an HTTP endpoint, with its test.",
      instructions: "Add the route, then its test.",
    },
  });
  await houle.api("SetProjectContext", { projectId, text: "A small web shop. Plain JavaScript modules, no framework." });

  let held: string[] = [];
  const builder: Script = async ({ told, step, last }) => {
    const key = Object.keys(work).find((key) => told.split("\n")[0]!.includes(work[key]![0]) || told.includes(`node src/${key}.mjs`))!;
    const file = `src/${key}.mjs`;
    const isSlip = key === "money" && !told.includes("SyntaxError");
    if (step === 0 || last.includes("SyntaxError"))
      return {
        reasoning: "The brief names one file. I will see what is beside it first.",
        ...shell("ls src", "I'll look at the modules that are there."),
      };
    if (last.includes("index.mjs"))
      return {
        cost: 0.11,
        calls: [["write", { path: file, content: isSlip ? "export const amount = (cents) =>;\n" : `${work[key]![2]}\n` }]],
      };
    if (held.includes(key)) await new Promise(() => {});
    return { cost: 0.04, text: `Added \`${file}\`:\n\n- it has no new dependency\n- amounts stay in **whole cents**` };
  };
  const agent = await houle.addAgent(builder, "builder");
  const start = async (title: string, keys: string[], options = {}) => {
    const { id: planId } = await houle.importPlan(projectId, planOf(title, keys));
    return {
      projectId,
      planId,
      runId: (
        await houle.api("StartRun", { projectId, planId, options: { agent, budgetUsd: 5, guard: { inactivity: "3600s" }, ...options } })
      ).id,
    };
  };
  const until = (run: { projectId: string; runId: string }, statuses: string) =>
    expect
      .poll(async () => (await houle.api("GetRun", run)).tasks.map(({ status }) => status[12]).join(""), { timeout: 300_000 })
      .toBe(statuses);

  const done = await start("Encode orders as rows", ["encoder", "money", "columns"]);
  const failed = await start("Show totals on invoices", ["money"], { retries: 0 });
  await Promise.all([until(done, "DDD"), until(failed, "F")]);
  held = ["stream", "audit"];
  const live = await start("Export orders as CSV", Object.keys(work));
  await until(live, "DDDDDRRPPPP");
  const draft = await houle.importPlan(projectId, planOf("Let admins export the audit log", ["access", "audit", "filename"]));
  const ticket = await houle.api("CreatePlan", {
    projectId,
    title: "Refunds show twice in the monthly total",
    goal: "Seen when an order is refunded in parts.",
    labels: ["bug"],
    priority: "PRIORITY_HIGH",
  });
  const schedule = await houle.api("CreateSchedule", {
    projectId,
    name: "weekly-size",
    timing: { weekly: "mon,07:00", timeZone: "Europe/Paris" },
    action: { command: "wc -l src/*" },
  });
  await houle.api("RunScheduleNow", { projectId, scheduleId: schedule.id });

  const guide: Script = ({ step }) =>
    step === 0
      ? shell("cat houle.yaml")
      : {
          text: "Two commands judge this project:\n\n| Kind | Command |\n|---|---|\n| Build | `node --check src/index.mjs` |\n| Tests | `node src/index.mjs` |",
        };
  await houle.api("PutAgent", {
    projectId,
    agent: {
      name: "guide",
      description: "Answers questions about the code",
      profile: await houle.addAgent(guide, "local"),
      permissions: { shell: "VERDICT_ALLOW" },
    },
  });
  await houle.api("OpenConversation", { projectId, agent: "guide", kind: "CONVERSATION_KIND_CHAT" });
  await houle.api("SendChatMessage", { projectId, agent: "guide", text: "How is this project tested?" });
  await houle.cli(["plugin", "install", resolve(import.meta.dirname, "../plugin")], path);
  await houle.api("SetPluginEnabled", { projectId, pluginId: "counter", enabled: true });

  const within = {
    home: "",
    backlog: "/plans",
    graph: `/plans/${live.planId}`,
    "graph-task": `/plans/${live.planId}?task=endpoint`,
    board: `/plans/${live.planId}/board`,
    list: `/plans/${live.planId}/list`,
    draft: `/plans/${draft.id}`,
    ticket: `/plans/${ticket.id}`,
    runs: "/runs",
    run: `/runs/${live.runId}`,
    "run-tasks": `/runs/${live.runId}/tasks`,
    review: `/runs/${done.runId}/review`,
    transcript: `/runs/${live.runId}/tasks/stream`,
    evidence: `/runs/${failed.runId}/tasks/money/evidence`,
    diff: `/runs/${done.runId}/tasks/encoder/diff`,
    brief: `/runs/${done.runId}/tasks/columns/brief`,
    attempts: `/runs/${done.runId}/tasks/money/attempts`,
    search: `/memory?q=export+month&note=${ids[3]}`,
    links: "/memory/graph",
    episodes: "/memory/episodes",
    skills: "/memory/skills",
    chat: "/agents?agent=guide",
    background: "/agents/background",
    profiles: "/agents/profiles",
    permissions: "/agents/permissions",
    secrets: "/agents/secrets",
    schedules: `/schedules?schedule=${schedule.id}`,
    settings: "/settings",
    commands: "/settings/commands",
    plugins: "/settings/plugins",
    audit: "/settings/audit",
  };
  const screens = {
    ...Object.fromEntries(Object.entries(within).map(([name, path]) => [name, `/p/${projectId}${path}`])),
    preferences: "/preferences",
    users: "/team",
  };
  return screens as Record<keyof typeof within | "preferences" | "users", string>;
}
