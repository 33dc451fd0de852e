-- +goose Up
-- Each "record" is the API's message in protobuf's binary form. The other columns are what queries and constraints need.

CREATE TABLE runs (
    id text PRIMARY KEY,
    position bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    project_id text NOT NULL,
    plan_id text NOT NULL,
    branch text NOT NULL,
    state text NOT NULL CHECK (state IN ('approved', 'executing', 'post run', 'completed', 'paused', 'failed', 'cancelled')),
    ended boolean NOT NULL DEFAULT false CHECK (NOT ended OR state IN ('completed', 'failed', 'cancelled')),
    idempotency_key text NOT NULL,
    record bytea NOT NULL,
    private json NOT NULL
);
CREATE UNIQUE INDEX one_live_run_per_plan ON runs (plan_id) WHERE NOT ended;
CREATE UNIQUE INDEX one_run_per_key ON runs (project_id, idempotency_key) WHERE idempotency_key <> '';
CREATE INDEX ON runs (project_id, position);
CREATE INDEX ON runs (plan_id, position);

CREATE TABLE attempts (
    id text PRIMARY KEY,
    position bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    run_id text NOT NULL REFERENCES runs,
    task_key text NOT NULL,
    number integer NOT NULL,
    state text NOT NULL CHECK (state IN ('working', 'stopping', 'queued', 'landed', 'failed', 'sent back', 'unreported', 'interrupted')),
    record bytea NOT NULL,
    UNIQUE (run_id, task_key, number)
);
CREATE UNIQUE INDEX one_live_attempt_per_task ON attempts (run_id, task_key) WHERE state IN ('working', 'stopping', 'queued');

-- What an attempt's session was asked, kept apart because it is large and seldom read.
CREATE TABLE briefs (
    attempt_id text PRIMARY KEY REFERENCES attempts,
    session bytea NOT NULL
);

CREATE TABLE evidence (
    id text PRIMARY KEY,
    position bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    run_id text NOT NULL REFERENCES runs,
    tree text NOT NULL,
    record bytea NOT NULL
);
CREATE INDEX ON evidence (run_id, tree);

-- The subject is an attempt or a verification. Several may rest on the same evidence.
CREATE TABLE citations (
    subject text NOT NULL,
    evidence_id text NOT NULL REFERENCES evidence,
    before_work boolean NOT NULL,
    PRIMARY KEY (subject, evidence_id, before_work)
);

-- A profile whose provider refuses work for now. Every run waits for it.
CREATE TABLE limits (
    profile text PRIMARY KEY,
    until timestamptz NOT NULL,
    strikes integer NOT NULL,
    reason text NOT NULL
);

-- The latest turn of each plan's conversation with an agent.
CREATE TABLE draftings (
    plan_id text PRIMARY KEY,
    job_id text NOT NULL,
    environment_id text NOT NULL,
    revision integer NOT NULL -- of the plan, as the agent last knew it
);

CREATE TABLE outbox (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id text NOT NULL,
    subject text NOT NULL,
    data bytea NOT NULL,
    trace text NOT NULL
);
