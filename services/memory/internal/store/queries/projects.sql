-- name: ProjectGet :one
SELECT * FROM projects WHERE id = @id;

-- name: ProjectRevise :one
-- Holds the project's lock until the transaction ends.
INSERT INTO projects (id, revision) VALUES (@id, 1)
ON CONFLICT (id) DO UPDATE SET revision = projects.revision + 1
RETURNING *;

-- name: ProjectSetContext :exec
UPDATE projects SET context = @context WHERE id = @id;

-- name: ProjectAnnounce :exec
-- An event that arrives after a later one changes nothing.
INSERT INTO projects (id, hub, user_commit, default_commit, synced_at)
VALUES (@id, @hub, @user_commit, @default_commit, @synced_at)
ON CONFLICT (id) DO UPDATE
SET hub = excluded.hub, user_commit = excluded.user_commit, default_commit = excluded.default_commit, synced_at = excluded.synced_at
WHERE projects.synced_at <= excluded.synced_at;

-- name: ProjectFollowed :exec
UPDATE projects SET followed_commit = @followed_commit, followed_default = @followed_default WHERE id = @id;

-- name: ProjectsBehind :many
SELECT id FROM projects WHERE followed_commit <> user_commit OR followed_default <> default_commit;
