-- name: TokenCreate :one
INSERT INTO tokens (id, user_id, name, hash, code, expires_at)
VALUES (@id, @user_id, @name, @hash, @code, now() + make_interval(secs => @seconds::float8)) RETURNING *;

-- name: TokenHolder :one
SELECT sqlc.embed(users), (used_at IS NULL OR used_at < now() - interval '1 minute')::boolean AS unnoted,
    (SELECT coalesce(json_object_agg(project_id, role), '{}') FROM members WHERE members.user_id = users.id)::json AS projects
FROM tokens JOIN users ON users.id = tokens.user_id
WHERE hash = @hash AND NOT code AND expires_at > now() AND NOT disabled;

-- name: TokenNoteUse :exec
UPDATE tokens SET used_at = now() WHERE hash = @hash;

-- name: TokenList :many
SELECT * FROM tokens WHERE user_id = @user_id AND NOT code AND expires_at > now() ORDER BY created_at DESC LIMIT 1000;

-- name: TokenRevoke :one
DELETE FROM tokens WHERE user_id = @user_id AND id = @id RETURNING *;

-- name: TokenSpend :one
DELETE FROM tokens WHERE hash = @hash AND code = @code AND expires_at > now() RETURNING *;

-- name: TokensSweep :exec
DELETE FROM tokens WHERE expires_at < now();
