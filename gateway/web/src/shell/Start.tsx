import { useQuery } from "@tanstack/react-query";
import { Users } from "lucide-react";
import { navigate } from "wouter/use-browser-location";
import { showProject } from "../api/projects";
import { send } from "../api/queries";
import { t } from "../i18n";
import { useMay } from "../state/rights";
import { FormDialog } from "../ui/Dialog";
import { Text, useForm } from "../ui/fields";
import { Form } from "../ui/Form";
import { Empty, Notice } from "../ui/states";
import { Sentence } from "../ui/text";

export function SignIn({ why }: { why: string }) {
  const methods = useQuery({
    queryKey: ["methods"],
    queryFn: async () => (await (await fetch("/auth/methods")).json()) as { oidc: boolean },
  }).data;
  return (
    <main className="start">
      <img src="/icon.svg" alt="" />
      <h1>{t("Sign in to Houle")}</h1>
      {methods?.oidc && (
        <a className="button primary" href={`/auth/oidc?path=${encodeURIComponent(location.pathname)}`}>
          {t("Sign in with your identity provider")}
        </a>
      )}
      <p className="muted">{t("Run this in a terminal. It opens the app, signed in.")}</p>
      <pre className="output">houle ui</pre>
      {why && <Notice tone="bad" text={why} />}
    </main>
  );
}

function useRegistration() {
  const [{ path, ...credential }, bind] = useForm({ path: "", username: "", password: "", sshKey: "" });
  const isHttp = /^https?:/.test(path);
  const isSsh = /^(ssh:|[\w.-]+@)/.test(path);
  const onSubmit = async () => {
    const hasCredential = isHttp ? credential.password : isSsh && credential.sshKey;
    const project = await send("RegisterProject", { path: path.trim(), credential: hasCredential ? credential : undefined });
    showProject(project);
    navigate(`/p/${project.id}`);
  };
  const children = (
    <>
      <Text
        label={t("Git repository")}
        hint={t("An absolute path on the machine that runs Houle, or a URL.")}
        required
        mono
        {...bind("path")}
      />
      {isHttp && (
        <div className="columns">
          <Text label={t("User")} {...bind("username")} />
          <Text label={t("Password or token")} type="password" {...bind("password")} />
        </div>
      )}
      {isSsh && <Text label={t("Private SSH key")} rows={3} mono {...bind("sshKey")} />}
    </>
  );
  return { submit: t("Add project"), onSubmit, children };
}

export function Welcome() {
  const registration = useRegistration();
  if (!useMay()("RegisterProject"))
    return <Empty icon={Users} title={t("You are not in any project yet")} text={t("Ask an admin to add you to one.")} />;
  return (
    <div className="start">
      <img src="/icon.svg" alt="" />
      <h1>{t("Add your first project")}</h1>
      <p className="muted">
        <Sentence
          text={t("Houle works on a branch of its own and never touches your checkout. To see it work with no account, run `houle demo`.")}
        />
      </p>
      <Form {...registration} />
    </div>
  );
}

export function AddProject() {
  return <FormDialog title={t("Add project")} {...useRegistration()} />;
}
