import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import type { Method, Reply, Request } from "../../src/api/client";
import { routes } from "../../src/api/types.gen";
import { startModel, type Script } from "./model";
import { findProgram, installed } from "./programs";

const run = promisify(execFile);
const binary = resolve(import.meta.dirname, "../../../../bin/houle");
const ordinaryTools =
  "sh bash env git node cat chmod cp dirname grep head ls mkdir mv printf rm sed seq sleep test touch tr true false uname wc";

/** A real server with its own Postgres, an empty home, a scripted model, and no coding agent on its PATH. */
export class Houle {
  readonly folder = mkdtempSync(join(tmpdir(), "houle-app-"));
  url = "";
  private token = "";
  private model!: Awaited<ReturnType<typeof startModel>>;
  private names = 0;
  private readonly env = {
    PATH: join(this.folder, "tools"),
    HOME: join(this.folder, "home"),
    HOULE_HOME: join(this.folder, "state"),
    HOULE_EMBEDDINGS: "off",
    LANG: "C.UTF-8",
    HOULE_POSTGRES_BIN: process.env.HOULE_POSTGRES_BIN ?? dirname(findProgram("initdb") ?? join(installed, "postgres/bin/initdb")),
  };

  async start() {
    for (const folder of [this.env.PATH, this.env.HOME]) mkdirSync(folder);
    for (const tool of ordinaryTools.split(" ")) symlinkSync(findProgram(tool)!, join(this.env.PATH, tool));
    writeFileSync(join(this.env.HOME, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
    this.model = await startModel();
    await this.up();
    this.token = (await this.cli(["token"])).trim();
  }

  async up() {
    this.url = (JSON.parse(await this.cli(["up", "--json"])) as { url: string }).url;
  }

  async stop() {
    this.model.stop();
    await this.cli(["down"]);
    rmSync(this.folder, { recursive: true, force: true });
  }

  cli = async (args: string[], cwd = this.folder) => (await run(binary, args, { cwd, env: this.env, maxBuffer: 1 << 26 })).stdout;

  git = async (cwd: string, ...args: string[]) => (await run("git", args, { cwd, env: this.env })).stdout.trim();

  /** Calls the REST API as the owner, apart from the app's own client. */
  async api<M extends Method>(method: M, request: Request<M>, token = this.token): Promise<Reply<M>> {
    const [verb, template] = routes[method][1].split(" ") as [string, string];
    const path = template.replace(
      /\{(\w+)\}/g,
      (_, name: string) => (request as Record<string, string>)[name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase())]!,
    );
    const reply = await fetch(this.url + path, {
      method: verb,
      headers: { Authorization: `Bearer ${token}` },
      body: verb === "GET" || verb === "DELETE" ? undefined : JSON.stringify(request),
    });
    if (!reply.ok) throw new Error(`${method}: ${await reply.text()}`);
    return (await reply.json()) as Reply<M>;
  }

  write(folder: string, files: Record<string, string>) {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content);
    }
    return folder;
  }

  async commit(path: string, files: Record<string, string>, message = "Start") {
    await this.git(this.write(path, files), "init", "--initial-branch=main");
    await this.git(path, "add", "--all");
    await this.git(path, "commit", "--message", message);
  }

  unique = (name: string) => `${name}-${++this.names}`;

  async addProject(name = this.unique("project"), files: Record<string, string> = { "houle.yaml": "test: test -f houle.yaml\n" }) {
    const path = join(this.folder, name);
    await this.commit(path, files);
    return this.api("RegisterProject", { path });
  }

  importPlan = (projectId: string, plan: object) =>
    this.api("ImportPlan", {
      projectId,
      fileName: `${this.unique("plan")}.json`,
      content: Buffer.from(JSON.stringify(plan)).toString("base64"),
    });

  /** Adds Houle's own agent, on a model that follows a script, and returns its name. */
  async addAgent(script: Script, name = this.unique("scripted")) {
    this.model.scripts.set(name, script);
    await this.api("PutProfile", { profile: { name, adapter: "ADAPTER_BUILTIN", model: name, endpoint: `${this.model.url}/v1` } });
    return name;
  }

  /** Adds the pinned Claude Code, with a made-up key and the scripted server as its endpoint. */
  async addClaude(name = this.unique("claude")) {
    await this.api("PutSecret", { name: "made-up", value: "sk-ant-made-up-for-tests" });
    const command = join(installed, "agents/node_modules/.bin/claude");
    await this.api("PutProfile", { profile: { name, adapter: "ADAPTER_CLAUDE", command, secret: "made-up", endpoint: this.model.url } });
    return name;
  }

  async link(path: string, token?: string) {
    return this.url + (await this.api("CreateSignInLink", { path }, token)).url;
  }
}
