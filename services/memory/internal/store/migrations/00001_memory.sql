-- +goose Up

-- Each write takes its project's next revision, and so its row lock: revisions commit in order, and a replica
-- catches up by reading the rows above the last one that it saw.
CREATE TABLE projects (
    id text PRIMARY KEY,
    revision bigint NOT NULL DEFAULT 0,
    context text NOT NULL DEFAULT '',
    -- What the executor last announced.
    hub text NOT NULL DEFAULT '',
    user_commit text NOT NULL DEFAULT '',
    default_commit text NOT NULL DEFAULT '',
    synced_at timestamptz NOT NULL DEFAULT 'epoch',
    -- How far memory has followed it.
    followed_commit text NOT NULL DEFAULT '',
    followed_default text NOT NULL DEFAULT ''
);

CREATE TABLE notes (
    project_id text NOT NULL REFERENCES projects,
    id text NOT NULL,
    revision bigint NOT NULL,
    body bytea NOT NULL CHECK (body <> ''), -- a houle.v1.Note
    PRIMARY KEY (project_id, id)
);
CREATE INDEX notes_by_revision ON notes (project_id, revision);

CREATE TABLE vectors (
    project_id text NOT NULL,
    note_id text NOT NULL,
    revision bigint NOT NULL,
    model text NOT NULL,
    digest bigint NOT NULL, -- of the text that was embedded
    vector bytea NOT NULL,
    PRIMARY KEY (project_id, note_id),
    FOREIGN KEY (project_id, note_id) REFERENCES notes
);
CREATE INDEX vectors_by_revision ON vectors (project_id, revision);

CREATE TABLE skills (
    project_id text NOT NULL REFERENCES projects,
    name text NOT NULL,
    revision bigint NOT NULL,
    body bytea, -- a houle.v1.Skill, or NULL once it is removed
    PRIMARY KEY (project_id, name)
);

-- A cache of parsed files.
CREATE TABLE outlines (
    project_id text NOT NULL,
    blob text NOT NULL, -- the git blob, the language and the version of the parser
    body bytea NOT NULL, -- a houle.v1.CodeFile
    PRIMARY KEY (project_id, blob)
);
