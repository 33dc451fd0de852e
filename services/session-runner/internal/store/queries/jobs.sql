-- name: JobCreate :one
-- No row: the id is taken.
INSERT INTO jobs (id, project_id, run_id, plan_id, task_key, agent, lane, priority, spec, trace, transcript, host_id, adapter, continuation)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, (SELECT earlier.continuation FROM jobs earlier WHERE earlier.id = @resumes AND earlier.project_id = $2))
ON CONFLICT (id) DO NOTHING
RETURNING *;

-- name: JobGet :one
SELECT * FROM jobs WHERE id = $1;

-- name: JobLock :one
-- Whatever changes a job, its transcript or its orders holds this lock.
SELECT * FROM jobs WHERE id = $1 FOR NO KEY UPDATE;

-- name: JobByToken :one
SELECT * FROM jobs WHERE token_hash = $1;

-- name: JobsByID :many
SELECT * FROM jobs WHERE id = ANY(@ids::text[]) ORDER BY position;

-- name: JobsOfRun :many
SELECT * FROM jobs WHERE run_id = $1 ORDER BY position;

-- name: JobsLive :many
SELECT * FROM jobs WHERE state <> 'ended' ORDER BY position;

-- name: JobsLatest :many
SELECT * FROM jobs WHERE position > (SELECT max(position) FROM jobs) - 1000 ORDER BY position;

-- name: JobsRunning :many
SELECT id, worker_id FROM jobs WHERE state <> 'ended' AND state = 'running';

-- name: JobClaim :one
UPDATE jobs SET state = 'running', worker_id = @worker_id, worker_name = @worker_name, token_hash = @token_hash, started_at = now()
WHERE id = (
    SELECT id FROM jobs waiting WHERE waiting.state = 'queued' AND waiting.lane = @lane AND @chosen::text IN ('', waiting.id)
        AND (waiting.adapter = 0 OR waiting.adapter = ANY(@agents::integer[]))
    ORDER BY priority DESC, position LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED
)
RETURNING *;

-- name: JobAskToStop :one
UPDATE jobs SET stopping = true WHERE id = $1 RETURNING *;

-- name: JobProgress :exec
UPDATE jobs SET reported = @reported, usage = @usage, waiting = @waiting, began = @began, working = @working,
    continuation = coalesce(@continuation, continuation)
WHERE id = @id;

-- name: JobAssigned :exec
UPDATE jobs SET agent = @agent, permissions = @permissions WHERE id = @id;

-- name: JobGuestsQueued :many
SELECT id FROM jobs WHERE state <> 'ended' AND state = 'queued' AND host_id = $1 FOR NO KEY UPDATE;

-- name: JobEnd :one
UPDATE jobs SET state = 'ended', result = @result, token_hash = NULL, spec = NULL, waiting = false, working = false, ended_at = now()
WHERE id = @id AND state <> 'ended'
RETURNING *;

-- name: EntriesAdd :exec
-- A conversation has one live job at a time, so a job's lock keeps the numbers apart.
INSERT INTO entries (transcript, number, entry)
SELECT @transcript, added.number + (SELECT coalesce(max(earlier.number), 0) FROM entries earlier WHERE earlier.transcript = @transcript), added.entry
FROM unnest(@added::bytea[]) WITH ORDINALITY AS added (entry, number);

-- name: EntriesAfter :many
SELECT number, entry FROM entries WHERE transcript = $1 AND number > $2 ORDER BY number LIMIT $3;

-- name: EntriesBefore :many
SELECT number, entry FROM entries WHERE transcript = $1 AND number < $2 ORDER BY number DESC LIMIT $3;

-- name: EntriesDelete :exec
DELETE FROM entries WHERE transcript = $1;

-- name: OrderAdd :exec
INSERT INTO orders (job_id, body) VALUES ($1, $2);

-- name: OrdersAfter :many
SELECT number, body FROM orders WHERE job_id = $1 AND number > $2 ORDER BY number LIMIT 10;

-- name: OrdersCount :one
SELECT count(*) FROM orders WHERE job_id = $1;

-- name: OrdersSettle :many
DELETE FROM orders WHERE job_id = @job_id AND number = ANY(@numbers::bigint[]) RETURNING body;

-- name: OrdersDrop :many
DELETE FROM orders WHERE job_id = $1 RETURNING body;

-- name: EnvironmentCreate :exec
INSERT INTO environments (id, project_id, user_id, variables) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING;

-- name: EnvironmentGet :one
SELECT variables FROM environments WHERE id = $1 AND project_id = $2;
