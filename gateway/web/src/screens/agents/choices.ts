import { useApi } from "../../api/queries";
import { useProjectId } from "../../state/project";

/** The project's agents as a list's options, after one for choosing none. The chosen one is kept even if it has gone. */
export function useAgentOptions(none: string, chosen = ""): [string, string][] {
  const agents = useApi("ListAgents", { projectId: useProjectId() }).data?.agents ?? [];
  return [...new Set(["", ...agents.map(({ name }) => name), chosen])].map((name) => [name, name || none]);
}
