-- name: SecretPut :one
INSERT INTO secrets (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2, updated_at = now() RETURNING updated_at;

-- name: SecretGet :one
SELECT value FROM secrets WHERE name = $1;

-- name: SecretsList :many
SELECT name, updated_at FROM secrets ORDER BY name;

-- name: SecretDelete :one
DELETE FROM secrets WHERE name = $1 RETURNING updated_at;

-- name: ProfilePut :exec
INSERT INTO profiles (name, body, provider, endpoint, model_file, secret) VALUES ($1, $2, $3, $4, $5, nullif(@secret::text, ''))
ON CONFLICT (name) DO UPDATE SET body = $2, provider = $3, endpoint = $4, model_file = $5, secret = excluded.secret;

-- name: ProfilesList :many
SELECT body FROM profiles;

-- name: ProfileDelete :one
DELETE FROM profiles WHERE name = $1 RETURNING body;

-- name: ProfileUsers :many
SELECT name FROM agents WHERE profile = $1 ORDER BY name;

-- name: AgentPut :exec
INSERT INTO agents (project_id, name, profile, body) VALUES ($1, $2, $3, $4) ON CONFLICT (project_id, name) DO UPDATE SET profile = $3, body = $4;

-- name: AgentsList :many
SELECT body FROM agents WHERE project_id = $1 ORDER BY name;

-- name: AgentDelete :one
DELETE FROM agents WHERE project_id = $1 AND name = $2 RETURNING body;

-- name: AgentsAwake :many
SELECT agent, bool_or(working OR transcript = id)::boolean AS busy FROM jobs WHERE state <> 'ended' AND project_id = $1 GROUP BY agent;

-- name: PermissionsPut :exec
INSERT INTO permissions (project_id, body) VALUES ($1, $2) ON CONFLICT (project_id) DO UPDATE SET body = $2;

-- name: PermissionsGet :many
SELECT body FROM permissions WHERE project_id = $1;
