import { useState } from "react";
import { Link } from "wouter";
import { send, useApi, usePages } from "../../api/queries";
import type { BackgroundTask, Delegation } from "../../api/types.gen";
import { t } from "../../i18n";
import { word } from "../../i18n/words";
import { useParam, useProjectId } from "../../state/project";
import { JobTranscript } from "../../transcript/Transcript";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { Text } from "../../ui/fields";
import { Aside, Section } from "../../ui/layout";
import { Loaded, More } from "../../ui/states";
import { Ago, Clock, Elapsed, Status } from "../../ui/text";

export function Background() {
  const projectId = useProjectId();
  const tasks = usePages("ListBackgroundTasks", { projectId, pageSize: 30 }, (page) => page.tasks);
  const [job, showJob] = useParam("job");
  return (
    <>
      <div className="page-body" tabIndex={0}>
        <div className="sheet">
          <Section title={t("Background tasks")}>
            <Loaded query={tasks}>
              {(all) =>
                all.length === 0 ? (
                  <p className="card calm">{t("Commands that people, agents and schedules leave running show here.")}</p>
                ) : (
                  <ul className="card list">
                    {all.map((task) => (
                      <TaskRow key={task.id} task={task} showJob={showJob} />
                    ))}
                  </ul>
                )
              }
            </Loaded>
            <More query={tasks} />
          </Section>
          <Section title={t("Delegations")}>
            <Loaded query={useApi("ListDelegations", { projectId })}>
              {({ delegations }) =>
                delegations.length === 0 ? (
                  <p className="card calm">{t("No agent has asked another for anything.")}</p>
                ) : (
                  <ul className="card list">
                    {delegations.map((asked) => (
                      <DelegationRow key={asked.jobId} asked={asked} showJob={showJob} />
                    ))}
                  </ul>
                )
              }
            </Loaded>
          </Section>
        </div>
      </div>
      {job && (
        <Aside title={t("Transcript")} onClose={() => showJob("")}>
          <JobTranscript jobId={job} />
        </Aside>
      )}
    </>
  );
}

function TaskRow({ task, showJob }: { task: BackgroundTask; showJob: (id: string) => void }) {
  return (
    <li className="row top">
      <span className="state">
        <Status value={task.state} />
      </span>
      <div className="grow">
        {task.runId ? (
          <Link className="title" href={`/runs/${task.runId}`}>
            {task.name}
          </Link>
        ) : (
          <button className="title" onClick={() => showJob(task.jobId)}>
            {task.name}
          </button>
        )}
        <p className="meta">
          <span>{word(task.origin)}</span>
          {task.startedBy && <span>{task.startedBy}</span>}
          <Ago at={task.startedAt} />
          <span>
            <Elapsed from={task.startedAt} to={task.endedAt} />
          </span>
          {task.branch && <span>{task.branch}</span>}
        </p>
        {task.error && <p className="muted clamp">{task.error}</p>}
      </div>
      {task.state === "BACKGROUND_STATE_RUNNING" && (
        <Button needs="CancelBackgroundTask" onClick={() => send("CancelBackgroundTask", { projectId: task.projectId, taskId: task.id })}>
          {t("Stop")}
        </Button>
      )}
    </li>
  );
}

function DelegationRow({ asked, showJob }: { asked: Delegation; showJob: (id: string) => void }) {
  const state =
    asked.state !== "JOB_STATE_ENDED" ? "BACKGROUND_STATE_RUNNING" : asked.error ? "BACKGROUND_STATE_FAILED" : "BACKGROUND_STATE_SUCCEEDED";
  return (
    <li className="row top">
      <span className="state">
        <Status value={state} />
      </span>
      <div className="grow">
        <button className="title" onClick={() => showJob(asked.jobId)}>
          {asked.asker} → {asked.agent}
        </button>
        <p className="clamp">{asked.message}</p>
        <p className="muted clamp">{asked.error || asked.answer}</p>
      </div>
      <span className="when">
        <Clock at={asked.askedAt} />
      </span>
    </li>
  );
}

export function CommandDialog() {
  const projectId = useProjectId();
  const [command, setCommand] = useState("");
  const [, showJob] = useParam("job");
  return (
    <FormDialog
      title={t("Run a command")}
      submit={t("Run")}
      onSubmit={async () => showJob((await send("StartBackgroundTask", { projectId, command })).jobId)}
    >
      <Text
        label={t("Command")}
        hint={t("It runs confined, in a private workspace, and leaves its changes on a branch.")}
        required
        mono
        value={command}
        onChange={setCommand}
      />
    </FormDialog>
  );
}
