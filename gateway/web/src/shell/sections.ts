import { Bot, Brain, CalendarClock, Inbox, Play, Settings, Workflow, type LucideIcon } from "lucide-react";
import type { Phrase } from "../i18n";

/** A project's screens. `key` opens one after G. */
export const sections: { path: string; name: Phrase; icon: LucideIcon; key: string }[] = [
  { path: "/", name: "Home", icon: Inbox, key: "h" },
  { path: "/plans", name: "Plans", icon: Workflow, key: "p" },
  { path: "/runs", name: "Runs", icon: Play, key: "r" },
  { path: "/memory", name: "Memory", icon: Brain, key: "m" },
  { path: "/agents", name: "Agents", icon: Bot, key: "a" },
  { path: "/schedules", name: "Schedules", icon: CalendarClock, key: "s" },
  { path: "/settings", name: "Settings", icon: Settings, key: "," },
];

/** Where a project was left in this window. */
export const lastPlace = (projectId: string) => sessionStorage.getItem(`place/${projectId}`) ?? `/p/${projectId}`;

export function rememberPlace(projectId: string) {
  sessionStorage.setItem(`place/${projectId}`, location.pathname + location.search);
  localStorage.setItem("project", projectId);
}
