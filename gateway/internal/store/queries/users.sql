-- name: UserCreate :one
INSERT INTO users (id, name, email, server_admin, subject) VALUES (@id, @name, @email, @server_admin, @subject) RETURNING *;

-- name: UserGet :one
SELECT * FROM users WHERE id = @name OR lower(name) = lower(@name) ORDER BY id = @name DESC LIMIT 1;

-- name: UserList :many
SELECT * FROM users WHERE name > @after ORDER BY name LIMIT @size;

-- name: UserUpdate :one
UPDATE users SET
    subject = CASE WHEN coalesce(sqlc.narg(email), email) = email THEN subject END,
    email = coalesce(sqlc.narg(email), email),
    server_admin = coalesce(sqlc.narg(server_admin), server_admin),
    disabled = coalesce(sqlc.narg(disabled), disabled),
    git_name = coalesce(sqlc.narg(git_name), git_name),
    git_email = coalesce(sqlc.narg(git_email), git_email)
WHERE id = @id RETURNING *;

-- name: UserSetPreferences :exec
UPDATE users SET preferences = coalesce(@preferences::bytea, '') WHERE id = @id;

-- name: UserOfSubject :one
SELECT * FROM users WHERE subject = @subject::text;

-- name: UserAdopt :one
-- An address leads to a user only once, so whoever is given it later does not become them.
UPDATE users SET subject = @subject::text WHERE email <> '' AND lower(email) = lower(@email) AND subject IS NULL RETURNING *;

-- name: MemberSet :exec
INSERT INTO members (project_id, user_id, role) VALUES (@project_id, @user_id, @role)
ON CONFLICT (user_id, project_id) DO UPDATE SET role = excluded.role;

-- name: MemberRemove :one
DELETE FROM members WHERE project_id = @project_id AND user_id = @user_id RETURNING role;

-- name: MemberList :many
SELECT users.id, users.name, members.role FROM members JOIN users ON users.id = user_id
WHERE project_id = @project_id AND users.name > @after ORDER BY users.name LIMIT @size;
