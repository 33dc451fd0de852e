-- name: RunInsert :exec
INSERT INTO runs (id, project_id, plan_id, branch, state, idempotency_key, record, private)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8);

-- name: RunLock :exec
SELECT FROM runs WHERE id = $1 FOR NO KEY UPDATE;

-- name: RunGet :one
-- One statement, so that the run and its attempts are of the same moment.
SELECT runs.record, private,
    ARRAY(SELECT attempts.record FROM attempts WHERE run_id = runs.id ORDER BY attempts.position)::bytea[] AS attempts
FROM runs WHERE runs.id = $1;

-- name: RunUpdate :execrows
UPDATE runs SET state = @state, ended = @ended, branch = @branch, record = @record, private = @private
WHERE id = @id AND state = @was;

-- name: RunList :many
SELECT runs.position, runs.id FROM runs
WHERE project_id = @project_id AND runs.position < @before
  AND (@plan_id::text = '' OR plan_id = @plan_id)
  AND (@task_key::text = '' OR EXISTS (SELECT FROM attempts WHERE run_id = runs.id AND task_key = @task_key))
ORDER BY runs.position DESC LIMIT @size;

-- name: RunsLive :many
SELECT id, project_id, plan_id, state FROM runs WHERE NOT ended ORDER BY position;

-- name: RunByKey :one
SELECT id FROM runs WHERE project_id = $1 AND idempotency_key = $2 AND idempotency_key <> '';

-- name: BranchesHeld :many
SELECT branch FROM runs WHERE project_id = $1 AND plan_id <> $2 AND NOT ended;
