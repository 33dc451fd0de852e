-- +goose Up
CREATE TABLE plugins (
    id     text PRIMARY KEY,
    record bytea NOT NULL,
    files  bytea NOT NULL
);

CREATE TABLE enabled_plugins (
    project_id text,
    plugin_id  text REFERENCES plugins ON DELETE CASCADE,
    PRIMARY KEY (project_id, plugin_id)
);

CREATE TABLE plugin_values (
    project_id text,
    plugin_id  text REFERENCES plugins ON DELETE CASCADE,
    key        text COLLATE "C",
    -- Not text, which refuses NUL.
    value      bytea NOT NULL,
    PRIMARY KEY (project_id, plugin_id, key)
);
