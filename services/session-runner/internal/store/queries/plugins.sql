-- name: PluginPut :exec
INSERT INTO plugins (id, record, files) VALUES ($1, $2, $3)
ON CONFLICT (id) DO UPDATE SET record = excluded.record, files = excluded.files;

-- name: PluginDelete :one
DELETE FROM plugins WHERE id = $1 RETURNING record;

-- name: PluginList :many
SELECT record, EXISTS (SELECT FROM enabled_plugins WHERE plugin_id = id AND project_id = $1) AS enabled FROM plugins ORDER BY id;

-- name: PluginFiles :one
SELECT files FROM plugins WHERE id = $1;

-- name: PluginProjects :many
SELECT project_id FROM enabled_plugins WHERE plugin_id = $1;

-- name: PluginEnable :exec
INSERT INTO enabled_plugins (project_id, plugin_id) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: PluginDisable :exec
DELETE FROM enabled_plugins WHERE project_id = $1 AND plugin_id = $2;

-- name: PluginValues :many
SELECT key, value FROM plugin_values
WHERE project_id = @project_id AND plugin_id = @plugin_id AND starts_with(key, @prefix) AND key > @after
ORDER BY key LIMIT @size;

-- name: PluginValuePut :execrows
-- Zero rows: the plugin already has the most keys that it may.
INSERT INTO plugin_values (project_id, plugin_id, key, value)
SELECT @project_id, @plugin_id, @key, @value
WHERE (SELECT count(*) FROM plugin_values held WHERE held.project_id = @project_id AND held.plugin_id = @plugin_id AND held.key <> @key) < @most::int
ON CONFLICT (project_id, plugin_id, key) DO UPDATE SET value = excluded.value;

-- name: PluginValueDelete :exec
DELETE FROM plugin_values WHERE project_id = $1 AND plugin_id = $2 AND key = $3;
