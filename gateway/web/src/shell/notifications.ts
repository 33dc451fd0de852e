import { useEffect, useRef } from "react";
import { navigate } from "wouter/use-browser-location";
import type { ListInboxResponse, Project } from "../api/types.gen";
import { word } from "../i18n/words";
import { placeOf } from "../screens/home/InboxRow";

/** Tells a person who is looking elsewhere about each item that arrives, and keeps the count on the app's icon. */
export function useNotifications(projects: Project[], inboxes: (ListInboxResponse | undefined)[]) {
  const seen = useRef(new Map<string, Set<string>>());
  const total = inboxes.reduce((sum, inbox) => sum + (inbox?.total ?? 0), 0);
  useEffect(() => void navigator.setAppBadge?.(total).catch(() => undefined), [total]);

  useEffect(() => {
    const mayNotify = window.Notification?.permission === "granted" && !document.hasFocus();
    projects.forEach((project, index) => {
      const inbox = inboxes[index];
      const known = seen.current.get(project.id);
      // What a service that is down has left out is not new when it comes back.
      if (!inbox || inbox.problems.length > 0) return;
      seen.current.set(project.id, new Set(inbox.items.map(({ id }) => id)));
      for (const item of inbox.items.filter(({ id }) => mayNotify && known && !known.has(id))) {
        try {
          // The tag makes one notification of what several windows say.
          new Notification(`${word(item.kind)} · ${project.name}`, { body: item.title, tag: item.id, icon: "/icon-192.png" }).onclick =
            () => {
              window.focus();
              navigate(`/p/${project.id}${placeOf(item)}`);
            };
        } catch {
          // Phones allow notifications only from a push service.
        }
      }
    });
  });
}
