import { Plus } from "lucide-react";
import { send, usePages } from "../../api/queries";
import { t } from "../../i18n";
import { Button, Menu } from "../../ui/Button";
import { Dialog, FormDialog, openDialog } from "../../ui/Dialog";
import { Check, Text, useForm } from "../../ui/fields";
import { Page } from "../../ui/layout";
import { Loaded, More } from "../../ui/states";
import { Badge } from "../../ui/text";
import { Audit, Tokens } from "./Access";

export default function Users() {
  const query = usePages("ListUsers", {}, (page) => page.users);
  return (
    <Page
      title={t("Users")}
      actions={
        <Button look="primary" icon={Plus} onClick={() => openDialog(<UserDialog />)}>
          {t("New user")}
        </Button>
      }
    >
      <Loaded query={query}>
        {(users) => (
          <ul className="card list" aria-label={t("Users")}>
            {users.map(({ id: user, name, email, serverAdmin, disabled }) => (
              <li key={user} className="line">
                <span className="title clip">{name}</span>
                <span className="muted grow clip">{email}</span>
                {serverAdmin && <Badge tone="active">{t("Server admin")}</Badge>}
                {disabled && <Badge tone="bad">{t("Disabled")}</Badge>}
                <Menu
                  items={[
                    {
                      label: t("Tokens"),
                      run: () =>
                        openDialog(
                          <Dialog title={name} className="wide">
                            <Tokens user={user} />
                          </Dialog>,
                        ),
                    },
                    {
                      label: serverAdmin ? t("Make an ordinary user") : t("Make a server admin"),
                      run: () => send("UpdateUser", { user, serverAdmin: !serverAdmin }),
                    },
                    {
                      label: disabled ? t("Enable") : t("Disable"),
                      danger: !disabled,
                      run: () => send("UpdateUser", { user, disabled: !disabled }),
                    },
                  ]}
                />
              </li>
            ))}
          </ul>
        )}
      </Loaded>
      <More query={query} />
      <Audit />
    </Page>
  );
}

function UserDialog() {
  const [user, bind] = useForm({ name: "", email: "", serverAdmin: false });
  return (
    <FormDialog title={t("New user")} submit={t("Create")} onSubmit={() => send("CreateUser", user)}>
      <Text label={t("Name")} required {...bind("name")} />
      <Text label={t("Email")} hint={t("For signing in through your identity provider.")} type="email" {...bind("email")} />
      <Check label={t("Server admin")} {...bind("serverAdmin")} />
    </FormDialog>
  );
}
