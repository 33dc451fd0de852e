import { KeyRound } from "lucide-react";
import { send, useApi } from "../../api/queries";
import { t } from "../../i18n";
import { Button, Menu } from "../../ui/Button";
import { confirm, FormDialog, openDialog } from "../../ui/Dialog";
import { Text, useForm } from "../../ui/fields";
import { Empty, Loaded } from "../../ui/states";
import { Ago } from "../../ui/text";

export function Secrets() {
  const remove = (name: string) =>
    confirm(t("Delete “{name}”?", { name }), t("This cannot be undone."), t("Delete"), () => send("DeleteSecret", { name }));
  return (
    <Loaded query={useApi("ListSecrets", {})}>
      {({ secrets }) =>
        secrets.length === 0 ? (
          <Empty
            icon={KeyRound}
            title={t("No secret is stored")}
            text={t("A profile can take its API key from a secret. Its value is never shown again.")}
          />
        ) : (
          <ul className="card list">
            {secrets.map(({ name, updatedAt }) => (
              <li key={name} className="line">
                <code className="grow">{name}</code>
                <span className="when">
                  <Ago at={updatedAt} />
                </span>
                <Button onClick={() => openDialog(<SecretDialog name={name} />)}>{t("Replace")}</Button>
                <Menu items={[{ label: t("Delete"), danger: true, run: () => remove(name) }]} />
              </li>
            ))}
          </ul>
        )
      }
    </Loaded>
  );
}

export function SecretDialog({ name = "" }: { name?: string }) {
  const [secret, bind] = useForm({ name, value: "" });
  return (
    <FormDialog title={name || t("New secret")} submit={t("Save")} onSubmit={() => send("PutSecret", secret)}>
      {!name && <Text label={t("Name")} required mono {...bind("name")} />}
      <Text label={t("Value")} type="password" required {...bind("value")} />
    </FormDialog>
  );
}
