-- name: ReplayClaim :execrows
INSERT INTO replays (key, request) VALUES (@key, @request) ON CONFLICT DO NOTHING;

-- name: ReplayGet :one
SELECT * FROM replays WHERE key = @key;

-- name: ReplayFinish :exec
UPDATE replays SET done = true, reply = @reply WHERE key = @key;

-- name: ReplayRelease :exec
DELETE FROM replays WHERE key = @key;

-- name: ReplaysSweep :exec
DELETE FROM replays WHERE created_at < now() - interval '24 hours';
