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

-- name: TranscriptsExpire :execrows
-- What is left of each is the one entry that says so, under the number of its last.
WITH expired AS (
    UPDATE jobs SET expired = true
    WHERE id IN (SELECT id FROM jobs old WHERE NOT old.expired AND old.ended_at < @before::timestamptz LIMIT 200)
    RETURNING id, (SELECT max(number) FROM entries WHERE entries.transcript = jobs.id) AS entries -- a conversation has none under this id
), dropped AS (
    DELETE FROM entries USING expired WHERE transcript = expired.id AND number < expired.entries
), replaced AS (
    UPDATE entries SET entry = @notice FROM expired WHERE transcript = expired.id AND number = expired.entries
)
SELECT FROM expired;

-- name: ConversationsExpire :exec
-- The last of a conversation's old entries stays, to say that the others have gone. An image stays if a draft may hold it.
WITH old AS (
    SELECT transcript, max(number) AS last FROM entries JOIN conversations ON conversations.id = transcript
    WHERE added_at < @before::timestamptz GROUP BY transcript
), dropped AS (
    DELETE FROM entries USING old WHERE entries.transcript = old.transcript AND number < old.last
), replaced AS (
    UPDATE entries SET entry = @notice FROM old WHERE entries.transcript = old.transcript AND number = old.last
)
DELETE FROM images USING conversations
WHERE conversations.id = conversation_id AND coalesce(length(draft), 0) = 0 AND images.added_at < @before::timestamptz;
