-- name: WorkerPut :exec
INSERT INTO workers (id, name, slots, agents) VALUES ($1, $2, $3, $4)
ON CONFLICT (id) DO UPDATE SET name = excluded.name, slots = excluded.slots, agents = excluded.agents;

-- name: WorkerIsDraining :one
SELECT EXISTS (SELECT FROM workers WHERE id = $1 AND draining);

-- name: WorkerSetDraining :exec
UPDATE workers SET draining = $2 WHERE id = $1;

-- name: WorkersList :many
SELECT workers.*, count(jobs.id)::integer AS jobs, count(bundles.id)::integer AS checkpoints FROM workers
LEFT JOIN jobs ON jobs.state <> 'ended' AND jobs.state = 'running' AND worker_id = workers.id
LEFT JOIN bundles ON job_id = jobs.id AND checkpoint <> ''
WHERE workers.id = ANY(@ids::text[]) GROUP BY workers.id ORDER BY name, workers.id;

-- name: JobsCount :many
SELECT lane, state, count(*) FROM jobs WHERE state <> 'ended' GROUP BY lane, state;

-- name: CheckpointMark :exec
UPDATE bundles SET checkpoint = $2 WHERE id = $1;

-- name: CheckpointDrop :exec
DELETE FROM bundles WHERE job_id = $1 AND checkpoint <> '';

-- name: CheckpointOf :one
SELECT id, project_id, checkpoint FROM bundles WHERE job_id = $1 AND checkpoint <> '';
