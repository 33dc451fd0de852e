-- name: PlanGet :one
SELECT * FROM plans WHERE project_id = @project_id AND (id = @id OR number = @number);

-- name: PlanLock :one
SELECT * FROM plans WHERE project_id = @project_id AND (id = @id OR number = @number) FOR NO KEY UPDATE;

-- name: PlanLockBySource :one
SELECT * FROM plans WHERE project_id = @project_id AND source = @source AND source <> '' FOR NO KEY UPDATE;

-- name: PlanList :many
SELECT * FROM plans
WHERE project_id = @project_id
    AND (cardinality(@statuses::integer[]) = 0 OR status = ANY(@statuses::integer[]))
    AND (@label::text = '' OR lower(@label) IN (SELECT lower(unnest(labels))))
    AND NOT EXISTS (SELECT FROM unnest(@words::text[]) word WHERE strpos(lower(title || ' ' || goal), lower(word)) = 0)
    AND NOT (@backlog::boolean AND copy_of <> '')
ORDER BY CASE WHEN @backlog THEN -priority ELSE -number END, number
LIMIT @size OFFSET @skip;

-- name: PlanSave :one
INSERT INTO plans (
    id, project_id, number, title, goal, priority, constraints, labels, status, approved, run_id, source, copy_of,
    task_count, finished_count, revision, version, created_by, answers
) VALUES (
    @id, @project_id, @number, @title, @goal, @priority, coalesce(@constraints::text[], '{}'),
    coalesce(@labels::text[], '{}'), @status, @approved, @run_id, @source, @copy_of,
    @task_count, @finished_count, @revision, @version, @created_by, coalesce(@answers::text[], '{}')
)
ON CONFLICT (id) DO UPDATE SET
    title = excluded.title, goal = excluded.goal, priority = excluded.priority, constraints = excluded.constraints,
    labels = excluded.labels, status = excluded.status, approved = excluded.approved, run_id = excluded.run_id,
    source = excluded.source, task_count = excluded.task_count, finished_count = excluded.finished_count,
    revision = excluded.revision, version = excluded.version, answers = excluded.answers, updated_at = now()
RETURNING created_at, updated_at;

-- name: PlanDelete :exec
DELETE FROM plans WHERE id = @id;
