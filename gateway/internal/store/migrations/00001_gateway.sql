-- +goose Up
CREATE TABLE users (
    id text PRIMARY KEY,
    name text NOT NULL,
    email text NOT NULL DEFAULT '',
    -- The identity provider's address and its own id for this person, from their first sign-in there.
    subject text UNIQUE,
    server_admin boolean NOT NULL DEFAULT false,
    disabled boolean NOT NULL DEFAULT false,
    git_name text NOT NULL DEFAULT '',
    git_email text NOT NULL DEFAULT '',
    preferences bytea NOT NULL DEFAULT '', -- a houle.v1.Preferences
    created_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT owner_stays CHECK (id <> 'owner' OR server_admin AND NOT disabled)
);
CREATE UNIQUE INDEX users_name ON users (lower(name));
CREATE UNIQUE INDEX users_email ON users (lower(email)) WHERE email <> '';
INSERT INTO users (id, name, server_admin) VALUES ('owner', 'owner', true);

CREATE TABLE tokens (
    id text PRIMARY KEY,
    user_id text NOT NULL REFERENCES users,
    name text NOT NULL,
    hash bytea NOT NULL UNIQUE,
    -- A code opens no door: it is exchanged, once, for a token.
    code boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL,
    used_at timestamptz
);
CREATE INDEX ON tokens (user_id);

CREATE TABLE members (
    project_id text NOT NULL,
    user_id text NOT NULL REFERENCES users,
    role integer NOT NULL CHECK (role BETWEEN 1 AND 3), -- houle.v1.Role
    PRIMARY KEY (user_id, project_id)
);
CREATE INDEX ON members (project_id);

CREATE TABLE audit (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    actor text NOT NULL,
    user_id text NOT NULL,
    agent boolean NOT NULL,
    project_id text NOT NULL,
    action text NOT NULL,
    detail text NOT NULL,
    outcome text NOT NULL,
    result_id text NOT NULL DEFAULT '',
    trace_id text NOT NULL
);
CREATE INDEX ON audit (project_id, position);

CREATE TABLE replays (
    key bytea PRIMARY KEY, -- a hash of the caller and their idempotency key
    request bytea NOT NULL, -- a hash of the method and the request
    done boolean NOT NULL DEFAULT false,
    reply bytea,
    created_at timestamptz NOT NULL DEFAULT now()
);
