-- name: FiringStart :exec
-- The schedules are locked. One whose last firing still runs gets a skipped one.
WITH fired AS (
    INSERT INTO firings (id, schedule_id, project_id, name, action, environment_id, manual, due_at, state, outcome, ended_at, look_at)
    SELECT due.firing_id, schedules.id, schedules.project_id, schedules.name, schedules.action, schedules.environment_id,
        @manual::boolean, CASE WHEN @manual::boolean THEN now() ELSE schedules.next_run_at END,
        CASE WHEN busy.id IS NULL THEN 1 ELSE 4 END, coalesce(busy.id || ' was still running.', ''),
        CASE WHEN busy.id IS NOT NULL THEN now() END, CASE WHEN busy.id IS NULL THEN now() END
    FROM (SELECT unnest(@schedule_ids::text[]) AS schedule_id, unnest(@firing_ids::text[]) AS firing_id) due
    JOIN schedules ON schedules.id = due.schedule_id
    LEFT JOIN firings busy ON busy.schedule_id = schedules.id AND busy.state = 1
    RETURNING *
)
UPDATE schedules SET last_run_at = fired.started_at, last_task_id = fired.id
FROM fired WHERE schedules.id = fired.schedule_id AND fired.state = 1;

-- name: FiringForget :exec
-- Keeps the latest hundred of each schedule, and one that still runs.
DELETE FROM firings WHERE id IN (
    SELECT old.id FROM unnest(@schedule_ids::text[]) AS schedule (id), LATERAL (
        SELECT id, state FROM firings WHERE schedule_id = schedule.id ORDER BY started_at DESC OFFSET 100
    ) old WHERE old.state <> 1
);

-- name: FiringForgetDeleted :exec
DELETE FROM firings WHERE schedule_id = @schedule_id AND state <> 1 AND NOT EXISTS (SELECT FROM schedules WHERE schedules.id = @schedule_id);

-- name: FiringGet :one
SELECT * FROM firings WHERE id = @id;

-- name: FiringList :many
SELECT * FROM firings WHERE schedule_id = @schedule_id ORDER BY started_at DESC;

-- name: FiringTake :many
-- No other replica takes these for a while, and one does if this replica dies.
UPDATE firings SET look_at = now() + interval '30 seconds'
WHERE id IN (SELECT id FROM firings WHERE look_at <= now() ORDER BY look_at LIMIT @size FOR UPDATE SKIP LOCKED)
RETURNING *;

-- name: FiringHurry :execrows
UPDATE firings SET look_at = now() WHERE look_at IS NOT NULL AND @work_id::text IN (run_id, job_id);

-- name: FiringRecord :exec
UPDATE firings SET
    state = @state, outcome = @outcome, run_id = @run_id, job_id = @job_id, branch = @branch,
    look_at = CASE WHEN @state::integer = 1 THEN look_at END, ended_at = CASE WHEN @state::integer <> 1 THEN now() END
WHERE id = @id AND state = 1;

-- name: SecondsUntilLook :one
SELECT extract(epoch FROM least(min(look_at), now() + interval '1 minute') - now())::float8 FROM firings;
