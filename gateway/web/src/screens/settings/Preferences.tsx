import { useState, type ReactNode } from "react";
import { t } from "../../i18n";
import { prefer, preferences } from "../../state/preferences";
import { useStore } from "../../state/store";
import { Button } from "../../ui/Button";
import { Segments } from "../../ui/fields";
import { Page } from "../../ui/layout";
import { Badge } from "../../ui/text";
import { Tokens } from "./Access";

export default function Preferences() {
  const { theme, language, terminal } = useStore(preferences);
  const row = (name: string, text: string, control: ReactNode) => (
    <li className="row wrap">
      <div className="grow standing">
        <p className="title">{name}</p>
        <p className="muted">{text}</p>
      </div>
      {control}
    </li>
  );
  return (
    <Page title={t("Preferences")} narrow>
      <ul className="card list">
        {row(
          t("Theme"),
          "",
          <Segments
            label={t("Theme")}
            value={theme}
            onChange={(theme) => prefer({ theme })}
            options={[
              ["", t("System")],
              ["light", t("Light")],
              ["dark", t("Dark")],
            ]}
          />,
        )}
        {row(
          t("Language"),
          t("What agents and the server write is not translated."),
          <Segments
            label={t("Language")}
            value={language}
            onChange={(language) => prefer({ language })}
            options={[
              ["", t("System")],
              ["en", "English"],
              ["fr", "Français"],
            ]}
          />,
        )}
        {row(
          t("Agents open in"),
          t("For those that have both."),
          <Segments
            label={t("Agents open in")}
            value={terminal ? "terminal" : "chat"}
            onChange={(view) => prefer({ terminal: view === "terminal" })}
            options={[
              ["chat", t("Chat")],
              ["terminal", t("Terminal")],
            ]}
          />,
        )}
        {row(t("Notifications"), t("When something needs you and this window is in the background."), <Notifications />)}
      </ul>
      <Tokens user="me" />
    </Page>
  );
}

function Notifications() {
  const [permission, setPermission] = useState(window.Notification?.permission ?? "denied");
  if (permission === "default") return <Button onClick={() => Notification.requestPermission().then(setPermission)}>{t("Turn on")}</Button>;
  return permission === "granted" ? <Badge tone="good">{t("On")}</Badge> : <Badge>{t("Blocked by the browser")}</Badge>;
}
