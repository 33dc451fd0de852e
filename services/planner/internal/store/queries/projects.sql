-- name: ProjectEnsure :one
-- The idle update makes the statement return a row that another call has just inserted.
INSERT INTO projects (id, name, path) VALUES (@id, @name, @path)
ON CONFLICT (path) DO UPDATE SET path = excluded.path
RETURNING *;

-- name: ProjectMove :one
UPDATE projects SET path = @path WHERE id = @id RETURNING *;

-- name: ProjectMakeWay :one
-- Only for a folder: a project at a URL was registered on purpose.
UPDATE projects SET path = id
WHERE path = @path AND path LIKE '/%' AND id <> @other AND last_plan_number = 0
RETURNING id;

-- name: ProjectGet :one
SELECT * FROM projects WHERE id = @id;

-- name: ProjectLock :one
SELECT * FROM projects WHERE id = @id FOR NO KEY UPDATE;

-- name: ProjectList :many
SELECT * FROM projects
WHERE (@path::text = '' OR path = @path) AND (@everything::boolean OR id = ANY(@ids::text[])) AND path > @after ORDER BY path LIMIT @size;

-- name: ProjectSetSettings :one
-- No row: the project is gone, or has moved past the revision.
UPDATE projects SET settings = @settings, revision = revision + 1
WHERE id = @id AND @revision::integer IN (0, revision)
RETURNING *;

-- name: ProjectNextPlanNumber :one
UPDATE projects SET last_plan_number = last_plan_number + 1 WHERE id = @id RETURNING last_plan_number;
