-- name: AttemptInsert :exec
INSERT INTO attempts (id, run_id, task_key, number, state, record) VALUES ($1, $2, $3, $4, $5, $6);

-- name: AttemptUpdate :execrows
UPDATE attempts SET state = @state, record = @record WHERE id = @id AND state = @was;

-- name: AttemptsLanded :many
SELECT attempts.record FROM attempts JOIN runs ON runs.id = run_id
WHERE plan_id = $1 AND attempts.state = 'landed' ORDER BY attempts.position;

-- name: AttemptsRecent :many
SELECT attempts.record FROM attempts JOIN runs ON runs.id = run_id
WHERE project_id = $1 ORDER BY attempts.position DESC LIMIT 500;

-- name: BriefInsert :exec
INSERT INTO briefs (attempt_id, session) VALUES ($1, $2);

-- name: BriefGet :one
SELECT session FROM briefs WHERE attempt_id = $1;
