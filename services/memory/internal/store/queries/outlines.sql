-- name: OutlinesGet :many
SELECT blob, body FROM outlines WHERE project_id = @project_id AND blob = ANY(@blobs::text[]);

-- name: OutlinesPut :exec
INSERT INTO outlines (project_id, blob, body)
SELECT @project_id, unnest(@blobs::text[]), unnest(@bodies::bytea[])
ON CONFLICT DO NOTHING;
