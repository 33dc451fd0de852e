-- name: DraftingGet :one
SELECT * FROM draftings WHERE plan_id = @plan_id;

-- name: DraftingKeep :exec
INSERT INTO draftings (plan_id, job_id, environment_id, revision) VALUES (@plan_id, @job_id, @environment_id, @revision)
ON CONFLICT (plan_id) DO UPDATE SET job_id = excluded.job_id, environment_id = excluded.environment_id, revision = excluded.revision;
