import { createContext, useContext } from "react";
import { useSearchParams } from "wouter";
import type { Project } from "../api/types.gen";

export const ProjectContext = createContext<Project | undefined>(undefined);

export const useProject = () => useContext(ProjectContext)!;

/** Empty outside a project. */
export const useProjectId = () => useContext(ProjectContext)?.id ?? "";

/** A value kept in the address, so that a link leads back to it. */
export function useParam(name: string, initial = ""): [string, (value: string) => void] {
  const [params, setParams] = useSearchParams();
  const set = (value: string) =>
    setParams(
      (previous) => {
        const next = new URLSearchParams(previous);
        if (value === initial) next.delete(name);
        else next.set(name, value);
        return next;
      },
      { replace: true },
    );
  return [params.get(name) ?? initial, set];
}
