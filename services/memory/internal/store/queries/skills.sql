-- name: SkillsSince :many
SELECT name, body FROM skills WHERE project_id = @project_id AND revision > @revision;

-- name: SkillPut :exec
INSERT INTO skills (project_id, name, revision, body) VALUES (@project_id, @name, @revision, @body)
ON CONFLICT (project_id, name) DO UPDATE SET revision = excluded.revision, body = excluded.body;
