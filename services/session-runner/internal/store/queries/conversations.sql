-- name: ConversationPut :exec
INSERT INTO conversations (id, project_id, agent, kind, job_id, spec) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (id) DO UPDATE SET kind = $4, job_id = $5, spec = $6;

-- name: ConversationsList :many
-- With no agent, all the project's.
SELECT sqlc.embed(conversations), sqlc.embed(jobs), EXISTS (SELECT FROM orders WHERE orders.job_id = jobs.id) AS ordered
FROM conversations JOIN jobs ON jobs.id = conversations.job_id
WHERE conversations.project_id = @project_id AND @agent::text IN ('', conversations.agent) ORDER BY conversations.agent;

-- name: ConversationSaveDraft :exec
UPDATE conversations SET draft = $2 WHERE id = $1;

-- name: ConversationDelete :exec
DELETE FROM conversations WHERE id = $1;

-- name: ImageAdd :exec
INSERT INTO images (id, conversation_id, media_type, data) VALUES ($1, $2, $3, $4);

-- name: ImageGet :one
SELECT media_type, data FROM images WHERE id = $1 AND conversation_id = $2;

-- name: QuestionAdd :execrows
-- No row: it has been asked already.
INSERT INTO questions (id, project_id, job_id, transcript, scope, breaker, body) VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING;

-- name: QuestionGet :one
SELECT * FROM questions WHERE id = $1 AND project_id = $2;

-- name: QuestionsOpen :many
SELECT body FROM questions WHERE answer IS NULL AND @project_id::text IN ('', project_id) AND @transcript::text IN ('', transcript) ORDER BY position LIMIT 500;

-- name: QuestionAnswers :many
SELECT answer FROM questions WHERE job_id = $1 AND scope = $2 AND answer IS NOT NULL;

-- name: QuestionAnswer :one
-- No row: it has an answer, or has been withdrawn.
UPDATE questions SET answer = $3 WHERE id = $1 AND project_id = $2 AND answer IS NULL RETURNING *;

-- name: QuestionWithdraw :exec
DELETE FROM questions WHERE id = $1 AND answer IS NULL;

-- name: QuestionsDrop :execrows
DELETE FROM questions WHERE job_id = $1 AND NOT breaker;

-- name: QuestionsWithdrawAll :exec
DELETE FROM questions WHERE answer IS NULL AND NOT breaker;

-- name: ConversationsOfProfile :many
-- The projects in which a profile's own name has a conversation.
SELECT project_id FROM conversations
WHERE agent = $1 AND NOT EXISTS (SELECT FROM agents WHERE agents.project_id = conversations.project_id AND agents.name = $1);
