import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

export const findProgram = (...names: string[]) =>
  names.flatMap((name) => process.env.PATH!.split(delimiter).map((folder) => join(folder, name))).find(existsSync);

/** Where scripts/ installs what the tests need. */
export const installed = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "houle-tools");
