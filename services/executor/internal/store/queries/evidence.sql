-- name: EvidenceInsert :exec
INSERT INTO evidence (id, run_id, tree, record)
SELECT unnest(@ids::text[]), @run_id, @tree, unnest(@records::bytea[]);

-- name: EvidenceOnTree :many
SELECT record FROM evidence WHERE run_id = $1 AND tree = $2 ORDER BY position;

-- name: Cite :exec
INSERT INTO citations (subject, before_work, evidence_id)
SELECT @subject, @before_work, unnest(@evidence_ids::text[]) ON CONFLICT DO NOTHING;

-- name: EvidenceCited :many
SELECT record, before_work FROM citations JOIN evidence ON id = evidence_id
WHERE subject = $1 ORDER BY before_work DESC, position LIMIT 2000;
