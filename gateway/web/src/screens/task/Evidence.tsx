import { Check, X } from "lucide-react";
import type { Evidence, Gate, Step } from "../../api/types.gen";
import { t } from "../../i18n";
import { seconds, shortHash, span } from "../../i18n/format";
import { word } from "../../i18n/words";
import { Facts } from "../../ui/layout";
import { Notice } from "../../ui/states";
import { Badge, Clock, Output } from "../../ui/text";

/** Each step with why it counts as finished and, given evidence, the runs of its check. */
export function Steps({ steps, evidence = [] }: { steps: Step[]; evidence?: Evidence[] }) {
  if (steps.length === 0) return <p className="muted">{t("It has no steps, so only the build and the tests judge it.")}</p>;
  return (
    <ol className="card list steps">
      {steps.map((step, index) => {
        const runs = evidence.filter(({ result }) => result?.check?.kind === "CHECK_KIND_STEP" && result.check.command === step.check);
        return (
          <li key={index} className="stack tight">
            <div className="row">
              <span className="grow">{step.do}</span>
              <Badge value={step.progress?.basis ?? "STEP_BASIS_UNSPECIFIED"} />
            </div>
            {step.progress?.note && <p className="muted">{step.progress.note}</p>}
            {runs.length > 0 ? (
              <EvidenceList evidence={runs} />
            ) : step.check ? (
              <code className="muted">$ {step.check}</code>
            ) : (
              <small>{t("No check: it rests on the agent's word.")}</small>
            )}
          </li>
        );
      })}
    </ol>
  );
}

export function EvidenceList({ evidence }: { evidence: Evidence[] }) {
  if (evidence.length === 0) return <p className="muted">{t("No check has run.")}</p>;
  return (
    <div className="evidence">
      {evidence.map(
        ({ id, result, tree, flaky, beforeWork, at }, index) =>
          result?.check && (
            <details key={id + index} open={!result.passed && !beforeWork}>
              {/* Failing before the work is what shows that a check can fail. */}
              <summary data-tone={beforeWork ? (result.passed ? "warning" : "neutral") : result.passed ? "good" : "bad"}>
                {result.passed ? <Check role="img" aria-label={t("Passed")} /> : <X role="img" aria-label={t("Failed")} />}
                <code className="grow clip">{result.check.command}</code>
                {beforeWork && <Badge>{t("Before the work")}</Badge>}
                {flaky && <Badge value="FLAG_KIND_FLAKY" />}
                <small>{span(seconds(result.duration))}</small>
              </summary>
              <p className="meta">
                <span>{word(result.check.kind)}</span>
                <span>{result.cause || t("Exit code {n}", { n: result.exitCode })}</span>
                <span>{t("Tree {hash}", { hash: shortHash(tree) })}</span>
                {result.check.dir && <span>{result.check.dir}</span>}
                <Clock at={at} />
              </p>
              {result.output && <Output text={result.output} />}
            </details>
          ),
      )}
    </div>
  );
}

export function Gates({ gates }: { gates: Gate[] }) {
  if (gates.length === 0)
    return <Notice tone="warning" text={t("No build or test command was found, so only the steps' own checks will judge the work.")} />;
  return (
    <Facts
      rows={gates.flatMap(({ check }) => (check ? [[`${word(check.kind)} ${check.dir}`.trim(), <code>{check.command}</code>]] : []))}
    />
  );
}
