import { Plus } from "lucide-react";
import { useState } from "react";
import { send, useApi, usePages } from "../../api/queries";
import type { Role } from "../../api/types.gen";
import { t } from "../../i18n";
import { dateTime } from "../../i18n/format";
import { options } from "../../i18n/words";
import { useProjectId } from "../../state/project";
import { useMay } from "../../state/rights";
import { Button } from "../../ui/Button";
import { closeDialog, confirm, Dialog, FormDialog, openDialog } from "../../ui/Dialog";
import { Amount, Choice, Select, Text, useForm } from "../../ui/fields";
import { Section } from "../../ui/layout";
import { Loaded, More } from "../../ui/states";
import { Ago, Badge, Clock, Output } from "../../ui/text";
import { report } from "../../ui/Toasts";

const roles = () => options<Role>("ROLE_VIEWER", "ROLE_MEMBER", "ROLE_ADMIN");

export function Members() {
  const projectId = useProjectId();
  const maySet = useMay()("SetMember");
  const query = usePages("ListMembers", { projectId }, (page) => page.members);
  return (
    <Section
      title={t("Members")}
      text={t("Server admins need no membership.")}
      actions={
        <Button needs="SetMember" icon={Plus} onClick={() => openDialog(<MemberDialog />)}>
          {t("Add a member")}
        </Button>
      }
    >
      <Loaded query={query}>
        {(members) =>
          members.length === 0 ? (
            <p className="card calm">{t("Only server admins can see this project.")}</p>
          ) : (
            <ul className="card list">
              {members.map(({ userId: user, name, role }) => (
                <li key={user} className="line">
                  <span className="title grow clip">{name}</span>
                  <Select
                    aria-label={t("Role of {name}", { name })}
                    value={role}
                    disabled={!maySet}
                    options={roles()}
                    onChange={(role) => void send("SetMember", { projectId, user, role }).catch(report)}
                  />
                  <Button needs="RemoveMember" look="quiet" onClick={() => send("RemoveMember", { projectId, user })}>
                    {t("Remove")}
                  </Button>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
      <More query={query} />
    </Section>
  );
}

function MemberDialog() {
  const projectId = useProjectId();
  const [member, bind] = useForm<{ user: string; role: Role }>({ user: "", role: "ROLE_MEMBER" });
  const users = useApi("ListUsers", { pageSize: 1000 }, { enabled: useMay()("ListUsers") }).data?.users;
  return (
    <FormDialog title={t("Add a member")} submit={t("Add")} onSubmit={() => send("SetMember", { projectId, ...member })}>
      <Text label={t("User")} required suggestions={users?.map(({ name }) => name) ?? []} {...bind("user")} />
      <Choice label={t("Role")} options={roles()} {...bind("role")} />
    </FormDialog>
  );
}

export function Audit({ projectId }: { projectId?: string }) {
  const query = usePages("ListAuditEntries", { projectId, pageSize: 50 }, (page) => page.entries);
  return (
    <Section
      title={t("Audit log")}
      actions={
        <Button look="quiet" onClick={() => query.refetch()}>
          {t("Refresh")}
        </Button>
      }
    >
      <Loaded query={query}>
        {(entries) =>
          entries.length === 0 ? (
            <p className="card calm">{t("Nothing here yet")}</p>
          ) : (
            <ul className="card list">
              {entries.map(({ at, actor, action, detail, outcome }, index) => (
                <li key={index} className="line">
                  <span className="when">
                    <Clock at={at} />
                  </span>
                  <span className="state clip">{actor}</span>
                  <span className="title">{action}</span>
                  <span className="key grow clip wide-only" title={detail}>
                    {detail}
                  </span>
                  {outcome && outcome !== "OK" && <Badge tone="bad">{outcome}</Badge>}
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
      <More query={query} />
    </Section>
  );
}

export function Tokens({ user }: { user: string }) {
  const revoke = (tokenId: string, name: string) =>
    confirm(t("Revoke “{name}”?", { name }), t("Whatever uses it is signed out at once."), t("Revoke"), () =>
      send("RevokeToken", { user, tokenId }),
    );
  return (
    <Section
      title={t("Tokens")}
      text={t("For the command line, scripts and signed-in browsers.")}
      actions={
        <Button icon={Plus} onClick={() => openDialog(<TokenDialog user={user} />)}>
          {t("New token")}
        </Button>
      }
    >
      <Loaded query={useApi("ListTokens", { user })}>
        {({ tokens }) =>
          tokens.length === 0 ? (
            <p className="card calm">{t("Nothing here yet")}</p>
          ) : (
            <ul className="card list">
              {tokens.map(({ id, name, usedAt, expiresAt }) => (
                <li key={id} className="row">
                  <div className="grow">
                    <p className="title">{name}</p>
                    <p className="meta">
                      <span>
                        {usedAt ? (
                          <>
                            {t("Last used")} <Ago at={usedAt} />
                          </>
                        ) : (
                          t("Never used")
                        )}
                      </span>
                      {expiresAt && <span>{t("Expires {date}", { date: dateTime(expiresAt) })}</span>}
                    </p>
                  </div>
                  <Button look="quiet" onClick={() => revoke(id, name)}>
                    {t("Revoke")}
                  </Button>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}

function TokenDialog({ user }: { user: string }) {
  const [{ name, days }, bind] = useForm<{ name: string; days: number | undefined }>({ name: "", days: 90 });
  const [token, setToken] = useState("");
  const create = async () => {
    setToken((await send("CreateToken", { user, name, lifetime: `${(days ?? 0) * 86_400}s` })).token);
    return "stay";
  };
  return token ? (
    <Dialog title={name}>
      <div className="form">
        <p>{t("Copy it now: it is shown only this once.")}</p>
        <Output text={token} />
        <div className="form-actions">
          <Button look="primary" onClick={closeDialog}>
            {t("Done")}
          </Button>
        </div>
      </div>
    </Dialog>
  ) : (
    <FormDialog title={t("New token")} submit={t("Create")} onSubmit={create}>
      <Text label={t("Name")} required {...bind("name")} />
      <Amount label={t("Days until it expires")} min={1} max={366} required {...bind("days")} />
    </FormDialog>
  );
}
