-- name: TaskList :many
SELECT position, task FROM tasks WHERE plan_id = @plan_id ORDER BY position;

-- name: TaskSave :exec
INSERT INTO tasks (plan_id, key, position, task)
SELECT @plan_id, unnest(@keys::text[]), unnest(@positions::integer[]), unnest(@tasks::bytea[])
ON CONFLICT (plan_id, key) DO UPDATE SET position = excluded.position, task = excluded.task;

-- name: TaskDelete :exec
DELETE FROM tasks WHERE plan_id = @plan_id AND key = ANY(@keys::text[]);
