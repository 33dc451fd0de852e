import { RefreshCw } from "lucide-react";
import { refresh, send, useApi } from "../../api/queries";
import type { Adapter, Price, Profile } from "../../api/types.gen";
import { t } from "../../i18n";
import { options, word } from "../../i18n/words";
import { useProjectId } from "../../state/project";
import { Allowed } from "../../state/rights";
import { Button, Menu } from "../../ui/Button";
import { confirm, FormDialog, openDialog } from "../../ui/Dialog";
import { Amount, Check, Choice, Text, useForm, type Bound } from "../../ui/fields";
import { Section } from "../../ui/layout";
import { Failure, Loaded, Notice } from "../../ui/states";
import { Badge, Sentence, Status } from "../../ui/text";

export function Profiles() {
  const remove = (name: string) =>
    confirm(t("Delete “{name}”?", { name }), t("This cannot be undone."), t("Delete"), () => send("DeleteProfile", { name }));
  return (
    <>
      <Section title={t("Profiles")} text={t("A profile is a program, a model and an account. It serves every project.")}>
        <Loaded query={useApi("ListProfiles", {})}>
          {({ profiles }) => (
            <ul className="card list">
              {profiles.map((profile) => (
                <li key={profile.name} className="line">
                  <span className="title state">{profile.name}</span>
                  <span className="muted clip">{word(profile.adapter)}</span>
                  <span className="key grow clip">{[profile.model, profile.effort].filter(Boolean).join(" · ")}</span>
                  <Button
                    needs="PutProfile"
                    aria-label={t("Edit {name}", { name: profile.name })}
                    onClick={() => openDialog(<ProfileDialog profile={profile} />)}
                  >
                    {t("Edit")}
                  </Button>
                  <Menu items={[{ needs: "DeleteProfile", label: t("Delete"), danger: true, run: () => remove(profile.name) }]} />
                </li>
              ))}
            </ul>
          )}
        </Loaded>
      </Section>
      <Allowed to="Diagnose">
        <Checkups />
      </Allowed>
    </>
  );
}

function Checkups() {
  const diagnosis = useApi("Diagnose", { projectId: useProjectId() });
  return (
    <Section
      title={t("On this machine")}
      actions={
        <Button look="quiet" icon={RefreshCw} onClick={() => diagnosis.refetch()}>
          {t("Check again")}
        </Button>
      }
    >
      <Loaded query={diagnosis}>
        {({ checkups }) => (
          <ul className="card list">
            {checkups.map(({ name, health, detail, remedy }, index) => (
              <li key={index} className="row top">
                <span className="title state">{name}</span>
                <div className="grow">
                  <Sentence text={detail} />
                  {remedy && (
                    <p className="muted">
                      <Sentence text={remedy} />
                    </p>
                  )}
                </div>
                <Status value={health} />
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}

const presets: Partial<Record<Adapter, string>> = {
  ADAPTER_CLAUDE: "claude",
  ADAPTER_CODEX: "codex",
  ADAPTER_OPENCODE: "opencode",
  ADAPTER_GEMINI: "gemini",
};

const blank: Profile = {
  name: "",
  adapter: "ADAPTER_CLAUDE",
  command: "",
  model: "",
  effort: "",
  provider: "",
  endpoint: "",
  secret: "",
  inheritKey: false,
  modelFile: "",
  confinement: "CONFINEMENT_UNSPECIFIED",
};

export function ProfileDialog({ profile }: { profile?: Profile }) {
  const [edited, bind, setEdited] = useForm(profile ?? blank);
  const { adapter, provider, model } = edited;
  const secrets = useApi("ListSecrets", {}).data?.secrets ?? [];
  const source = (adapter === profile?.adapter ? profile.name : presets[adapter]) ?? "";
  const isCommand = adapter === "ADAPTER_COMMAND" || adapter === "ADAPTER_ACP";
  const catalogue = useApi("ListModels", { profile: source, provider }, { enabled: source !== "" && !isCommand });
  const models = catalogue.data?.models ?? [];
  const matching = models.some(({ id }) => id === model) ? models : models.filter(({ id }) => id.includes(model));

  const save = async () => {
    await send("PutProfile", { profile: edited });
    void refresh((method) => method === "Diagnose" || method === "ListModels");
  };
  // A model comes from one place, so choosing one clears the others.
  const place = (name: "provider" | "endpoint" | "modelFile") => ({
    value: edited[name],
    onChange: (value: string) => setEdited({ ...edited, provider: "", endpoint: "", modelFile: "", [name]: value }),
  });
  return (
    <FormDialog title={profile ? t("Edit {name}", { name: profile.name }) : t("New profile")} submit={t("Save")} onSubmit={save} wide>
      <div className="columns">
        <Text label={t("Name")} required mono disabled={!!profile} {...bind("name")} />
        <Choice
          label={t("Program")}
          options={options<Adapter>(
            "ADAPTER_CLAUDE",
            "ADAPTER_CODEX",
            "ADAPTER_OPENCODE",
            "ADAPTER_GEMINI",
            "ADAPTER_ACP",
            "ADAPTER_BUILTIN",
            "ADAPTER_COMMAND",
          )}
          {...bind("adapter")}
        />
      </div>
      {adapter !== "ADAPTER_BUILTIN" && (
        <Text label={isCommand ? t("Command") : t("Path, if it is not on PATH")} required={isCommand} mono {...bind("command")} />
      )}
      {!isCommand && (
        <>
          <div className="columns">
            {adapter === "ADAPTER_OPENCODE" && (
              <Text label={t("Provider")} mono suggestions={catalogue.data?.providers} {...place("provider")} />
            )}
            <Text label={t("Model")} placeholder={t("Default")} mono {...bind("model")} />
            <Text label={t("Effort")} placeholder={t("Default")} suggestions={catalogue.data?.efforts} {...bind("effort")} />
          </div>
          {matching.length > 0 && (
            <div className="card suggestions" role="group" aria-label={t("Suggested models")}>
              {matching.slice(0, 100).map(({ id, title, compatibility }) => (
                <button key={id} type="button" className="line" aria-pressed={id === model} onClick={() => bind("model").onChange(id)}>
                  <code className="clip">{id}</code>
                  <span className="grow muted clip">{title !== id && title}</span>
                  {compatibility !== "COMPATIBILITY_UNSPECIFIED" && <Badge value={compatibility} />}
                </button>
              ))}
            </div>
          )}
          {catalogue.error && <Failure error={catalogue.error} />}
          {catalogue.data?.warnings.map((text) => (
            <Notice key={text} text={text} />
          ))}
          <div className="columns">
            <Text label={t("Endpoint")} placeholder={t("The provider's own")} mono {...place("endpoint")} />
            {(adapter === "ADAPTER_BUILTIN" || adapter === "ADAPTER_OPENCODE") && (
              <Text label={t("Local model file (GGUF)")} mono {...place("modelFile")} />
            )}
          </div>
        </>
      )}
      {adapter !== "ADAPTER_CLAUDE" && adapter !== "ADAPTER_COMMAND" && <PriceFields {...bind("price")} />}
      <div className="columns">
        <Choice
          label={t("API key")}
          options={[["", t("None, or the program's own login")], ...secrets.map(({ name }): [string, string] => [name, name])]}
          {...bind("secret")}
        />
        <Choice
          label={t("Confinement")}
          options={[
            ["CONFINEMENT_UNSPECIFIED", t("Houle's")],
            ["CONFINEMENT_AGENT", t("The agent's own sandbox")],
            ["CONFINEMENT_NONE", t("None")],
          ]}
          {...bind("confinement")}
        />
      </div>
      <Check label={t("Pay with the API key in the environment, even if there is a login")} {...bind("inheritKey")} />
    </FormDialog>
  );
}

function PriceFields({ value, onChange }: Bound<Price | undefined>) {
  const field = (name: keyof Price, label: string, hint?: string) => (
    <Amount
      label={label}
      hint={hint}
      min={0}
      step="any"
      value={value?.[name]}
      onChange={(typed) => {
        const price = { ...value, [name]: typed };
        onChange(Object.values(price).some((amount) => amount !== undefined) ? (price as Price) : undefined);
      }}
    />
  );
  return (
    <div className="columns">
      {field("input", t("Price of input"), t("In dollars for a million tokens, if the agent reports no cost."))}
      {field("output", t("Price of output"))}
      {field("cached", t("Price of cached input"))}
    </div>
  );
}
