-- name: BundleCreate :execrows
-- No row: it is stored already.
INSERT INTO bundles (id, project_id, job_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING;

-- name: BundlePieceAdd :exec
INSERT INTO bundle_pieces (bundle_id, number, data) VALUES ($1, $2, $3);

-- name: BundlePieceGet :one
SELECT piece.data, NOT EXISTS (SELECT FROM bundle_pieces next WHERE next.bundle_id = piece.bundle_id AND next.number > piece.number) AS last
FROM bundle_pieces piece WHERE piece.bundle_id = $1 AND piece.number = $2;

-- name: BundlesList :many
SELECT id, project_id, job_id FROM bundles WHERE (job_id = @job_id OR @job_id = '') AND checkpoint = '' ORDER BY position LIMIT 1000;

-- name: BundleDelete :exec
-- A crash that undoes this only offers the bundle again, so it needn't wait for the disk.
WITH relaxed AS (SELECT set_config('synchronous_commit', 'off', true))
DELETE FROM bundles USING relaxed WHERE id = $1;
