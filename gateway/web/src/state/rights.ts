import { createContext, useContext, type ReactNode } from "react";
import type { Method } from "../api/client";
import { routes, type Caller } from "../api/types.gen";

/** The call that a control makes, or "server" for one that sets what only a server admin may. */
export type Need = Method | "server";

const roles = ["ROLE_UNSPECIFIED", "ROLE_VIEWER", "ROLE_MEMBER", "ROLE_ADMIN"];
const serverAdmin = roles.length;

export const rankOf = ({ role, projects }: Caller, projectId = "") =>
  role === "ROLE_ADMIN" ? serverAdmin : roles.indexOf(projects[projectId] ?? "ROLE_UNSPECIFIED");

export const RankContext = createContext(0);

/** Says what the server would accept from this user in this project, so that nothing else is offered. */
export function useMay() {
  const rank = useContext(RankContext);
  return (need: Need | undefined) => !need || rank >= (need === "server" ? serverAdmin : routes[need][2]);
}

export function Allowed({ to, children }: { to: Need; children: ReactNode }) {
  return useMay()(to) && children;
}
