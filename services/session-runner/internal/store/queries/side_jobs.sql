-- name: DelegationAdd :exec
INSERT INTO delegations (job_id, project_id, thread, asker, asker_job_id, occupies, agent, message) VALUES ($1, $2, $3, $4, $5, $6, $7, $8);

-- name: DelegationGet :one
SELECT * FROM delegations WHERE job_id = $1;

-- name: DelegationsOpen :many
SELECT * FROM delegations WHERE answer IS NULL AND error IS NULL AND @project_id::text IN ('', project_id) ORDER BY position;

-- name: DelegationsList :many
SELECT sqlc.embed(delegations), jobs.state, jobs.usage FROM delegations LEFT JOIN jobs ON jobs.id = delegations.job_id
WHERE delegations.project_id = $1 ORDER BY delegations.position DESC LIMIT 100;

-- name: DelegationsLately :many
SELECT job_id, fingerprint FROM delegations
WHERE thread = $1 AND NOT cleared AND fingerprint <> '' AND asked_at > now() - interval '1 hour' ORDER BY position DESC LIMIT $2;

-- name: DelegationToResume :many
SELECT job_id FROM delegations JOIN jobs ON jobs.id = job_id
WHERE thread = $1 AND delegations.agent = $2 AND answer IS NOT NULL AND state = 'ended' ORDER BY delegations.position DESC LIMIT 1;

-- name: DelegationFound :exec
UPDATE delegations SET fingerprint = $2 WHERE job_id = $1;

-- name: DelegationSettle :execrows
-- No row: it is no delegation, or it has been settled.
UPDATE delegations SET answer = nullif(@answer::text, ''), error = nullif(@error::text, '') WHERE job_id = @job_id AND answer IS NULL AND error IS NULL;

-- name: DelegationsClear :exec
UPDATE delegations SET cleared = true WHERE thread = $1 AND NOT cleared;

-- name: TaskPut :exec
INSERT INTO background_tasks (id, project_id, job_id, ended, wakes, body) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (id) DO UPDATE SET job_id = $3, ended = $4, body = $6;

-- name: TaskGet :one
SELECT body FROM background_tasks WHERE id = $1 AND project_id = $2 FOR NO KEY UPDATE;

-- name: TasksOfJob :many
SELECT * FROM background_tasks WHERE job_id = $1 AND NOT ended FOR NO KEY UPDATE;

-- name: TasksList :many
SELECT position, body FROM background_tasks
WHERE project_id = @project_id AND position < @before::bigint AND NOT (ended AND @running::boolean) ORDER BY position DESC LIMIT @most;

-- name: TasksOwedTo :one
SELECT count(*) FROM background_tasks WHERE wakes = $1;

-- name: TasksHandOn :many
UPDATE background_tasks SET wakes = @heir WHERE wakes = @earlier RETURNING ended, body;

-- name: TaskHeard :exec
UPDATE background_tasks SET wakes = '' WHERE id = $1;
