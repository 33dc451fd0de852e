-- name: AuditBegin :one
-- It need not wait for the disk: the commit of the change that follows flushes it too.
INSERT INTO audit (actor, user_id, agent, project_id, action, detail, outcome, trace_id)
SELECT @actor, @user_id, @agent, @project_id, @action, @detail, @outcome, @trace_id FROM set_config('synchronous_commit', 'off', true)
RETURNING position;

-- name: AuditEnd :exec
UPDATE audit SET outcome = @outcome, result_id = @result_id FROM set_config('synchronous_commit', 'off', true) WHERE position = @position;

-- name: AuditList :many
SELECT * FROM audit
WHERE position < @before AND @project_id::text IN ('', project_id) AND @user_id::text IN ('', user_id) AND @action::text IN ('', action)
ORDER BY position DESC LIMIT @size;
