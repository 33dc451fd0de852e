-- +goose Up
-- Columns of type bytea hold the protobuf message that their comment names. "Sealed" means encrypted by the vault.

CREATE TABLE environments (
    user_id    text NOT NULL, -- whose shell it is, and whose accounts pay for its jobs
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
    transcript   text NOT NULL, -- its own id, or its conversation's
    host_id      text NOT NULL, -- for a guest
    began        boolean NOT NULL DEFAULT false,
    working      boolean NOT NULL DEFAULT false,
    permissions  bytea, -- Permissions, as they were when it was claimed
    usage        bytea, -- Usage
    continuation bytea, -- Continuation
    result       bytea, -- JobResult
    created_at   timestamptz NOT NULL DEFAULT now(),
    started_at   timestamptz,
    ended_at     timestamptz,
    adapter      integer NOT NULL DEFAULT 0, -- one whose program its worker must have
    expired      boolean NOT NULL DEFAULT false, -- its transcript has been removed
    CHECK ((state = 'running') = (token_hash IS NOT NULL)),
    CHECK ((state = 'ended') = (result IS NOT NULL))
);
CREATE INDEX jobs_queue ON jobs (lane, priority DESC, position) WHERE state = 'queued';
CREATE INDEX jobs_live ON jobs (position) WHERE state <> 'ended';
CREATE INDEX jobs_to_expire ON jobs (ended_at) WHERE NOT expired;
CREATE INDEX jobs_of_run ON jobs (run_id, position);

CREATE TABLE entries (
    transcript text NOT NULL,
    number     integer NOT NULL,
    entry      bytea NOT NULL, -- TranscriptEntry
    added_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (transcript, number)
);

-- An order stays until its job has settled it, or has ended.
CREATE TABLE orders (
    job_id text NOT NULL REFERENCES jobs ON DELETE CASCADE,
    number bigint GENERATED ALWAYS AS IDENTITY,
    body   bytea NOT NULL, -- Order
    PRIMARY KEY (job_id, number)
);

CREATE TABLE secrets (
    name       text PRIMARY KEY,
    value      bytea NOT NULL, -- sealed
    updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE accounts (
    user_id    text NOT NULL,
    profile    text NOT NULL,
    kind       integer NOT NULL, -- AccountKind
    secret     bytea NOT NULL, -- sealed
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (user_id, profile)
);

CREATE TABLE profiles (
    name       text PRIMARY KEY,
    body       bytea NOT NULL, -- Profile
    -- These repeat the body's, for the rules' sake.
    provider   text NOT NULL,
    endpoint   text NOT NULL,
    model_file text NOT NULL,
    secret     text REFERENCES secrets,
    CONSTRAINT one_source_of_models CHECK ((provider <> '')::int + (endpoint <> '')::int + (model_file <> '')::int <= 1)
);

CREATE TABLE agents (
    project_id text NOT NULL,
    name       text NOT NULL,
    profile    text NOT NULL, -- a stored one, or a preset
    body       bytea NOT NULL, -- Agent
    PRIMARY KEY (project_id, name)
);

CREATE TABLE permissions (
    project_id text PRIMARY KEY,
    body       bytea NOT NULL -- Permissions
);

CREATE TABLE conversations (
    id         text PRIMARY KEY,
    project_id text NOT NULL,
    agent      text NOT NULL,
    kind       integer NOT NULL,
    job_id     text NOT NULL REFERENCES jobs, -- the latest
    spec       bytea NOT NULL, -- its JobSpec, to start the next from
    draft      bytea, -- Draft
    UNIQUE (project_id, agent)
);

CREATE TABLE images (
    id              text PRIMARY KEY,
    conversation_id text NOT NULL REFERENCES conversations ON DELETE CASCADE,
    media_type      text NOT NULL,
    data            bytea NOT NULL,
    added_at        timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE questions (
    id         text PRIMARY KEY,
    position   bigint GENERATED ALWAYS AS IDENTITY,
    project_id text NOT NULL,
    job_id     text NOT NULL,
    transcript text NOT NULL, -- of the session that a person follows: the job's, or its first host's
    -- What an allowing answer opens: a kind of action for that job, or for a breaker a thread of delegations.
    scope      text NOT NULL,
    breaker    boolean NOT NULL, -- it outlasts its job, since no call waits for it
    body       bytea NOT NULL, -- Question
    answer     bytea -- Answer
);
CREATE INDEX questions_open ON questions (position) WHERE answer IS NULL;
CREATE INDEX questions_of_job ON questions (job_id);

CREATE TABLE delegations (
    job_id       text PRIMARY KEY,
    position     bigint GENERATED ALWAYS AS IDENTITY,
    project_id   text NOT NULL,
    thread       text NOT NULL, -- the transcript or the outsider with which the chain of requests began
    asker        text NOT NULL,
    asker_job_id text NOT NULL,
    occupies     boolean NOT NULL, -- its asker takes no request until this is answered
    agent        text NOT NULL,
    message      text NOT NULL,
    fingerprint  text NOT NULL DEFAULT '',
    cleared      boolean NOT NULL DEFAULT false, -- a person has spoken since, so the breaker ignores it
    answer       text,
    error        text,
    asked_at     timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX delegations_of_project ON delegations (project_id, position);
CREATE INDEX delegations_of_thread ON delegations (thread, position);
CREATE INDEX delegations_open ON delegations (position) WHERE answer IS NULL AND error IS NULL;

CREATE TABLE background_tasks (
    id         text PRIMARY KEY,
    position   bigint GENERATED ALWAYS AS IDENTITY,
    project_id text NOT NULL,
    job_id     text NOT NULL,
    ended      boolean NOT NULL,
    wakes      text NOT NULL, -- the session that has yet to take in the news of its end
    body       bytea NOT NULL -- BackgroundTask
);
CREATE INDEX background_tasks_of_project ON background_tasks (project_id, position);
CREATE INDEX background_tasks_of_job ON background_tasks (job_id);
CREATE INDEX background_tasks_waking ON background_tasks (wakes);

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
    agents   integer[] NOT NULL, -- Adapter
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
