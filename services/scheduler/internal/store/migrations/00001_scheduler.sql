-- +goose Up
CREATE TABLE schedules (
    id text PRIMARY KEY,
    project_id text NOT NULL,
    name text NOT NULL CHECK (name <> '') CONSTRAINT name_is_no_id CHECK (name !~ '^schedule_[a-z0-9]{12}$'),
    status integer NOT NULL CHECK (status BETWEEN 1 AND 4), -- houle.v1.ScheduleStatus
    timing bytea NOT NULL, -- houle.v1.Timing
    action bytea NOT NULL, -- houle.v1.ScheduledAction
    environment_id text NOT NULL,
    next_run_at timestamptz,
    last_run_at timestamptz,
    last_task_id text NOT NULL DEFAULT '',
    revision integer NOT NULL DEFAULT 1,
    created_by text NOT NULL,
    updated_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT one_schedule_per_name UNIQUE (project_id, name),
    CONSTRAINT due_only_if_active CHECK ((status = 2) = (next_run_at IS NOT NULL))
);
CREATE INDEX ON schedules (next_run_at) WHERE next_run_at IS NOT NULL;

CREATE TABLE firings (
    id text PRIMARY KEY,
    schedule_id text NOT NULL, -- a firing that runs outlasts its schedule, so that its work still reaches a branch
    -- What was approved when it fired, whatever the schedule has become since.
    project_id text NOT NULL,
    name text NOT NULL,
    action bytea NOT NULL,
    environment_id text NOT NULL,
    manual boolean NOT NULL,
    state integer NOT NULL CHECK (state BETWEEN 1 AND 4), -- houle.v1.FiringState
    outcome text NOT NULL DEFAULT '',
    run_id text NOT NULL DEFAULT '',
    job_id text NOT NULL DEFAULT '',
    branch text NOT NULL DEFAULT '',
    due_at timestamptz NOT NULL,
    started_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    ended_at timestamptz,
    -- When a replica next starts it or asks how it goes.
    look_at timestamptz,
    CHECK ((state = 1) = (look_at IS NOT NULL) AND (state = 1) = (ended_at IS NULL))
);
CREATE UNIQUE INDEX one_running_firing ON firings (schedule_id) WHERE state = 1;
CREATE INDEX ON firings (schedule_id, started_at);
CREATE INDEX ON firings (look_at) WHERE look_at IS NOT NULL;
CREATE INDEX ON firings (run_id) WHERE look_at IS NOT NULL;
CREATE INDEX ON firings (job_id) WHERE look_at IS NOT NULL;
