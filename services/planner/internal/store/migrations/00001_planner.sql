-- +goose Up
CREATE TABLE projects (
    id text PRIMARY KEY,
    name text NOT NULL,
    path text NOT NULL UNIQUE,
    settings bytea NOT NULL DEFAULT '', -- houle.v1.ProjectSettings
    revision integer NOT NULL DEFAULT 1,
    last_plan_number integer NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE plans (
    id text PRIMARY KEY,
    project_id text NOT NULL REFERENCES projects,
    number integer NOT NULL,
    title text NOT NULL CHECK (title <> ''),
    goal text NOT NULL,
    priority integer NOT NULL CHECK (priority BETWEEN 1 AND 4), -- houle.v1.Priority
    constraints text[] NOT NULL,
    labels text[] NOT NULL,
    answers text[] NOT NULL,
    status integer NOT NULL CHECK (status BETWEEN 1 AND 5), -- houle.v1.PlanStatus
    approved boolean NOT NULL,
    run_id text NOT NULL,
    source text NOT NULL,
    copy_of text NOT NULL,
    task_count integer NOT NULL,
    finished_count integer NOT NULL CHECK (finished_count <= task_count),
    revision integer NOT NULL,
    -- New with every write to the plan or its tasks, so that a replica knows whether its copy is current.
    version text NOT NULL,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (project_id, number)
);
CREATE UNIQUE INDEX one_plan_per_source ON plans (project_id, source) WHERE source <> '';

CREATE TABLE tasks (
    plan_id text NOT NULL REFERENCES plans ON DELETE CASCADE,
    key text COLLATE "C" NOT NULL,
    position integer NOT NULL, -- may have gaps
    task bytea NOT NULL, -- houle.v1.Task
    PRIMARY KEY (plan_id, key)
);

CREATE TABLE outbox (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id text NOT NULL,
    subject text NOT NULL,
    data bytea NOT NULL,
    trace text NOT NULL
);
