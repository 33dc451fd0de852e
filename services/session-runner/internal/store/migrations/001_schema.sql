-- +goose Up
-- Columns of type bytea hold the protobuf message that their comment names. "Sealed" means encrypted by the vault.

CREATE TABLE environments (
    id         text PRIMARY KEY,
    project_id text NOT NULL,
    variables  bytea NOT NULL -- CreateEnvironmentRequest, sealed
);

CREATE TABLE jobs (
    id           text PRIMARY KEY,
    position     bigint GENERATED ALWAYS AS IDENTITY,
    project_id   text NOT NULL,
    run_id       text NOT NULL,
    plan_id      text NOT NULL,
    task_key     text NOT NULL,
    agent        text NOT NULL,
    lane         integer NOT NULL,
    priority     integer NOT NULL,
    spec         bytea, -- JobSpec, sealed, since it holds copies of .env files; dropped at the end
    trace        text NOT NULL,
    state        text NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'running', 'ended')),
    worker_id    text NOT NULL DEFAULT '',
    worker_name  text NOT NULL DEFAULT '',
    token_hash   bytea UNIQUE,
    stopping     boolean NOT NULL DEFAULT false,
    waiting      boolean NOT NULL DEFAULT false,
    reported     integer NOT NULL DEFAULT 0, -- the sequence of the last progress stored
    entries      integer NOT NULL DEFAULT 0,
    usage        bytea, -- Usage
    continuation bytea, -- Continuation
    result       bytea, -- JobResult
    created_at   timestamptz NOT NULL DEFAULT now(),
    started_at   timestamptz,
    ended_at     timestamptz,
    expired      boolean NOT NULL DEFAULT false, -- its transcript has been removed
    CHECK ((state = 'running') = (token_hash IS NOT NULL)),
    CHECK ((state = 'ended') = (result IS NOT NULL))
);
CREATE INDEX jobs_queue ON jobs (lane, priority DESC, position) WHERE state = 'queued';
CREATE INDEX jobs_live ON jobs (position) WHERE state <> 'ended';
CREATE INDEX jobs_of_run ON jobs (run_id, position);

CREATE TABLE entries (
    job_id text NOT NULL REFERENCES jobs ON DELETE CASCADE,
    number integer NOT NULL,
    entry  bytea NOT NULL, -- TranscriptEntry
    PRIMARY KEY (job_id, number)
);

-- An order stays until its job has settled it, or has ended.
CREATE TABLE orders (
    job_id text NOT NULL REFERENCES jobs ON DELETE CASCADE,
    number bigint GENERATED ALWAYS AS IDENTITY,
    body   bytea NOT NULL, -- Order
    PRIMARY KEY (job_id, number)
);

CREATE TABLE bundles (
    id         text PRIMARY KEY,
    position   bigint GENERATED ALWAYS AS IDENTITY,
    project_id text NOT NULL,
    job_id     text NOT NULL,
    checkpoint text NOT NULL DEFAULT '' -- its commit, for as long as its job runs
);

CREATE TABLE workers (
    id       text PRIMARY KEY,
    name     text NOT NULL,
    slots    integer NOT NULL,
    draining boolean NOT NULL DEFAULT false
);

CREATE TABLE bundle_pieces (
    bundle_id text NOT NULL REFERENCES bundles ON DELETE CASCADE,
    number    integer NOT NULL,
    data      bytea NOT NULL,
    PRIMARY KEY (bundle_id, number)
);
ALTER TABLE bundle_pieces ALTER data SET STORAGE EXTERNAL; -- git has compressed it already

CREATE TABLE outbox (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id text NOT NULL, subject text NOT NULL, data bytea NOT NULL, trace text NOT NULL
);
