-- name: ScheduleCreate :one
INSERT INTO schedules (id, project_id, name, status, timing, action, environment_id, next_run_at, created_by, updated_by)
VALUES (@id, @project_id, @name, @status, @timing, @action, @environment_id, @next_run_at, @author, @author)
RETURNING *;

-- name: ScheduleGet :one
SELECT * FROM schedules WHERE project_id = @project_id AND (id = @name OR name = @name);

-- name: ScheduleLock :one
SELECT * FROM schedules WHERE project_id = @project_id AND (id = @name OR name = @name) FOR UPDATE;

-- name: ScheduleList :many
SELECT * FROM schedules
WHERE project_id = @project_id AND @status::integer IN (0, status) AND name > @after
ORDER BY name LIMIT @size;

-- name: ScheduleUpdate :one
UPDATE schedules SET
    name = @name, status = @status, timing = @timing, action = @action, environment_id = @environment_id,
    next_run_at = @next_run_at, updated_by = @updated_by, updated_at = now(), revision = revision + 1
WHERE id = @id
RETURNING *;

-- name: ScheduleDelete :one
DELETE FROM schedules WHERE project_id = @project_id AND (id = @name OR name = @name) RETURNING *;

-- name: ScheduleLockDue :many
SELECT id, project_id, timing, next_run_at FROM schedules WHERE next_run_at <= now() ORDER BY next_run_at LIMIT 1000 FOR UPDATE SKIP LOCKED;

-- name: ScheduleAdvance :exec
UPDATE schedules SET next_run_at = later.at
FROM (SELECT unnest(@ids::text[]) AS id, unnest(@times::timestamptz[]) AS at) later
WHERE schedules.id = later.id;

-- name: Now :one
-- The database's clock decides what is due, so that replicas agree.
SELECT now()::timestamptz;

-- name: SecondsUntilDue :one
SELECT extract(epoch FROM least(min(next_run_at), now() + interval '1 minute') - now())::float8 FROM schedules;
