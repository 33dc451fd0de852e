-- name: NotesSince :many
SELECT body FROM notes WHERE project_id = @project_id AND revision > @revision;

-- name: NotesPut :exec
INSERT INTO notes (project_id, revision, id, body)
SELECT @project_id, @revision, unnest(@ids::text[]), unnest(@bodies::bytea[])
ON CONFLICT (project_id, id) DO UPDATE SET revision = excluded.revision, body = excluded.body;

-- name: VectorsSince :many
SELECT note_id, digest, vector FROM vectors WHERE project_id = @project_id AND revision > @revision AND model = @model;

-- name: VectorsPut :exec
INSERT INTO vectors (project_id, revision, model, note_id, digest, vector)
SELECT @project_id, @revision, @model, unnest(@note_ids::text[]), unnest(@digests::bigint[]), unnest(@vectors::bytea[])
ON CONFLICT (project_id, note_id) DO UPDATE
SET revision = excluded.revision, model = excluded.model, digest = excluded.digest, vector = excluded.vector;
