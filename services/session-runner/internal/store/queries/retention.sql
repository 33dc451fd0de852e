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

-- name: JobsRemove :one
-- Those of a lane that ended before one time, and those whose transcript has expired and that ended before another.
WITH removed AS (
    DELETE FROM jobs WHERE id IN (
        SELECT id FROM jobs old
        WHERE (old.lane = @lane AND old.ended_at < @lane_before::timestamptz OR old.expired AND old.ended_at < @expired_before::timestamptz)
            AND NOT EXISTS (SELECT FROM bundles WHERE bundles.job_id = old.id)
            AND NOT EXISTS (SELECT FROM conversations WHERE conversations.job_id = old.id)
        LIMIT 1000
    ) RETURNING id
), said AS (
    DELETE FROM entries USING removed WHERE transcript = removed.id
), asked AS (
    DELETE FROM questions USING removed WHERE questions.job_id = removed.id
), started AS (
    DELETE FROM background_tasks USING removed WHERE background_tasks.job_id = removed.id AND ended
)
SELECT count(*) FROM removed;

-- name: DelegationsExpire :exec
DELETE FROM delegations WHERE asked_at < @before::timestamptz AND (answer IS NOT NULL OR error IS NOT NULL);
