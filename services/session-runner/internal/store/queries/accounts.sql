-- name: AccountPut :one
INSERT INTO accounts (user_id, profile, kind, secret) VALUES ($1, $2, $3, $4)
ON CONFLICT (user_id, profile) DO UPDATE SET kind = excluded.kind, secret = excluded.secret, updated_at = now()
RETURNING *;

-- name: AccountsOf :many
SELECT * FROM accounts WHERE user_id = $1 ORDER BY profile;

-- name: AccountDelete :one
DELETE FROM accounts WHERE user_id = $1 AND profile = $2 RETURNING *;

-- name: AccountOfEnvironment :one
SELECT accounts.* FROM accounts JOIN environments USING (user_id) WHERE environments.id = $1 AND profile = $2;

-- name: EnvironmentUser :one
SELECT user_id FROM environments WHERE id = $1;
