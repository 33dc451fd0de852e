import type { RunOptions } from "../../api/types.gen";
import { t } from "../../i18n";
import { seconds } from "../../i18n/format";
import { Amount, binder, Choice, Text, type Bound } from "../../ui/fields";
import { useAgentOptions } from "../agents/choices";

const shell = " command";

/** A run's options. What is left empty comes from `defaults`, then from Houle's own. */
export function OptionFields({ value, onChange, defaults, only }: Bound<RunOptions> & { defaults?: RunOptions; only?: "session" }) {
  const bind = binder(value, onChange);
  const usual = defaults?.agent ?? (defaults?.agentCommand && t("Shell command"));
  const agents = useAgentOptions(usual ? t("Default ({name})", { name: usual }) : t("Default agent"), value.agent);
  const choose = (agent: string) =>
    onChange({ ...value, agent: agent && agent !== shell ? agent : undefined, agentCommand: agent === shell ? "" : undefined });
  const minutes = (duration: string | undefined) => (duration ? seconds(duration) / 60 : undefined);
  return (
    <>
      <div className="columns">
        <Choice
          label={t("Agent")}
          value={value.agentCommand === undefined ? (value.agent ?? "") : shell}
          onChange={choose}
          options={[...agents, [shell, t("Shell command")]]}
        />
        <Amount
          label={t("Budget, in dollars")}
          min={0.01}
          step="any"
          placeholder={String(defaults?.budgetUsd ?? 50)}
          {...bind("budgetUsd")}
        />
        <Amount
          label={t("Minutes a session")}
          min={0}
          step="any"
          placeholder={String(minutes(defaults?.timeout) ?? 60)}
          value={minutes(value.timeout)}
          onChange={(chosen) => onChange({ ...value, timeout: chosen === undefined ? undefined : `${Math.round(chosen * 60)}s` })}
        />
      </div>
      {value.agentCommand !== undefined && (
        <Text
          label={t("Agent's command")}
          mono
          required
          value={value.agentCommand}
          onChange={(agentCommand) => onChange({ ...value, agentCommand })}
        />
      )}
      {!only && (
        <div className="columns">
          <Choice
            label={t("Pace")}
            options={[
              ["PACE_UNSPECIFIED", t("Default")],
              ["PACE_WAVES", t("Wave by wave")],
              ["PACE_FLOW", t("As soon as ready")],
            ]}
            {...bind("pace")}
          />
          <Amount label={t("Sessions at once")} min={1} max={256} placeholder={String(defaults?.parallel ?? 4)} {...bind("parallel")} />
          <Amount label={t("Retries")} min={0} max={20} placeholder={String(defaults?.retries ?? 1)} {...bind("retries")} />
        </div>
      )}
    </>
  );
}
