-- name: JobCreate :one
-- No row: the id is taken.
INSERT INTO jobs (id, project_id, run_id, plan_id, task_key, agent, lane, priority, spec, trace)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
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
    SELECT id FROM jobs waiting WHERE waiting.state = 'queued' AND waiting.lane = @lane
    ORDER BY priority DESC, position LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED
)
RETURNING *;

-- name: JobAskToStop :one
UPDATE jobs SET stopping = true WHERE id = $1 RETURNING *;

-- name: JobProgress :exec
UPDATE jobs SET reported = @reported, usage = @usage, waiting = @waiting, continuation = @continuation WHERE id = @id;

-- name: JobEnd :one
UPDATE jobs SET state = 'ended', result = @result, token_hash = NULL, spec = NULL, waiting = false, ended_at = now()
WHERE id = @id AND state <> 'ended'
RETURNING *;

-- name: EntriesAdd :exec
WITH job AS (
    UPDATE jobs SET entries = jobs.entries + cardinality(@added::bytea[]) WHERE id = @job_id
    RETURNING id, entries - cardinality(@added::bytea[]) AS earlier
)
INSERT INTO entries (job_id, number, entry)
SELECT job.id, job.earlier + added.number, added.entry FROM job, unnest(@added::bytea[]) WITH ORDINALITY AS added (entry, number);

-- name: EntriesAfter :many
SELECT number, entry FROM entries WHERE job_id = $1 AND number > $2 ORDER BY number LIMIT $3;

-- name: OrderAdd :exec
INSERT INTO orders (job_id, body) VALUES ($1, $2);

-- name: OrdersAfter :many
SELECT number, body FROM orders WHERE job_id = $1 AND number > $2 ORDER BY number LIMIT 10;

-- name: OrdersCount :one
SELECT count(*) FROM orders WHERE job_id = $1;

-- name: OrdersSettle :exec
DELETE FROM orders WHERE job_id = @job_id AND number = ANY(@numbers::bigint[]);

-- name: OrdersDrop :many
DELETE FROM orders WHERE job_id = $1 RETURNING body;

-- name: EnvironmentCreate :exec
INSERT INTO environments (id, project_id, variables) VALUES ($1, $2, $3);

-- name: EnvironmentGet :one
SELECT variables FROM environments WHERE id = $1 AND project_id = $2;
