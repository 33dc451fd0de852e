package control

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/session-runner/internal/plugins"
	"github.com/houle-dev/houle/services/session-runner/internal/store"
)

const maxPluginKeys = 10_000

// pluginService is the PluginService.
type pluginService struct {
	houlev1.UnimplementedPluginServiceServer
	*Control
}

func (s pluginService) InstallPlugin(ctx context.Context, request *houlev1.InstallPluginRequest) (*houlev1.Plugin, error) {
	plugin, err := plugins.Read(request.Files)
	if err != nil {
		return nil, err
	}
	return plugin, s.changePlugin(ctx, plugin.Id, func() error {
		return s.db.PluginPut(ctx, plugin.Id, store.Encode(plugin), store.Encode(&houlev1.PluginFiles{Files: request.Files}))
	})
}

func (s pluginService) RemovePlugin(ctx context.Context, request *houlev1.RemovePluginRequest) (plugin *houlev1.Plugin, err error) {
	err = s.changePlugin(ctx, request.PluginId, func() error {
		record, err := s.db.PluginDelete(ctx, request.PluginId)
		plugin = store.Decode[houlev1.Plugin](record)
		return rpc.OrNotFound(err, noPlugin, request.PluginId)
	})
	return plugin, err
}

// changePlugin tells the projects that use a plugin of a change to it.
func (s pluginService) changePlugin(ctx context.Context, id string, change func() error) error {
	projects, err := s.db.PluginProjects(ctx, id)
	if err == nil {
		err = change()
	}
	for _, project := range projects {
		s.bus.Touch(project, houlev1.Topic_TOPIC_PLUGIN, id)
	}
	return err
}

const noPlugin = "There is no plugin %q. `houle plugin list` shows those that are installed."

func (s pluginService) ListPlugins(ctx context.Context, request *houlev1.ListPluginsRequest) (*houlev1.ListPluginsResponse, error) {
	all, err := s.plugins(ctx, request.ProjectId)
	return &houlev1.ListPluginsResponse{Plugins: all}, err
}

func (c *Control) plugins(ctx context.Context, projectID string) (all []*houlev1.Plugin, err error) {
	rows, err := c.db.PluginList(ctx, projectID)
	for _, row := range rows {
		plugin := store.Decode[houlev1.Plugin](row.Record)
		plugin.Enabled, all = row.Enabled, append(all, plugin)
	}
	return all, err
}

// enabledPlugins returns those that a project's sessions get.
func (c *Control) enabledPlugins(ctx context.Context, projectID string) ([]*houlev1.Plugin, error) {
	all, err := c.plugins(ctx, projectID)
	return slices.DeleteFunc(all, func(plugin *houlev1.Plugin) bool { return !plugin.Enabled }), err
}

type pluginRequest interface {
	GetProjectId() string
	GetPluginId() string
}

func (s pluginService) find(ctx context.Context, request pluginRequest, mustBeEnabled bool) (*houlev1.Plugin, error) {
	all, err := s.plugins(ctx, request.GetProjectId())
	switch i := slices.IndexFunc(all, func(plugin *houlev1.Plugin) bool { return plugin.Id == request.GetPluginId() }); {
	case err != nil:
		return nil, err
	case i < 0:
		return nil, rpc.NotFound(noPlugin, request.GetPluginId())
	case mustBeEnabled && !all[i].Enabled:
		return nil, rpc.Refused("The plugin %s is not enabled in this project. Enable it with `houle plugin enable %[1]s`.", all[i].Id)
	default:
		return all[i], nil
	}
}

func (s pluginService) SetPluginEnabled(ctx context.Context, request *houlev1.SetPluginEnabledRequest) (*houlev1.Plugin, error) {
	plugin, err := s.find(ctx, request, false)
	if err != nil {
		return nil, err
	}
	defer s.bus.Touch(request.ProjectId, houlev1.Topic_TOPIC_PLUGIN, plugin.Id)
	if plugin.Enabled = request.Enabled; plugin.Enabled {
		return plugin, s.db.PluginEnable(ctx, request.ProjectId, plugin.Id)
	}
	return plugin, s.db.PluginDisable(ctx, request.ProjectId, plugin.Id)
}

func (c *Control) pluginFiles(ctx context.Context, id string) (*houlev1.PluginFiles, error) {
	files, err := c.db.PluginFiles(ctx, id)
	return store.Decode[houlev1.PluginFiles](files), rpc.OrNotFound(err, noPlugin, id)
}

func (s pluginService) GetPanelFiles(ctx context.Context, request *houlev1.GetPanelFilesRequest) (*houlev1.PluginFiles, error) {
	plugin, err := s.find(ctx, request, true)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(plugin.Panels, func(panel *houlev1.PluginPanel) bool { return panel.Id == request.PanelId })
	if i < 0 {
		return nil, rpc.NotFound("The plugin %s has no panel %q.", plugin.Id, request.PanelId)
	}
	all, err := s.pluginFiles(ctx, plugin.Id)
	return &houlev1.PluginFiles{Files: slices.DeleteFunc(all.GetFiles(), func(file *houlev1.PluginFile) bool {
		return !strings.HasPrefix(file.Path, path.Dir(plugin.Panels[i].Module)+"/")
	})}, err
}

func (s pluginService) ListPluginValues(ctx context.Context, request *houlev1.ListPluginValuesRequest) (*houlev1.ListPluginValuesResponse, error) {
	if _, err := s.find(ctx, request, true); err != nil {
		return nil, err
	}
	size := rpc.PageSize(request.PageSize)
	rows, err := s.db.PluginValues(ctx, store.PluginValuesParams{
		ProjectID: request.ProjectId, PluginID: request.PluginId, Prefix: request.Prefix, After: request.PageToken, Size: size + 1,
	})
	page := &houlev1.ListPluginValuesResponse{}
	rows, page.NextPageToken = rpc.OnePage(rows, size, func(row store.PluginValuesRow) string { return row.Key })
	for _, row := range rows {
		page.Values = append(page.Values, &houlev1.PluginValue{Key: row.Key, Value: string(row.Value)})
	}
	return page, err
}

func (s pluginService) PutPluginValue(ctx context.Context, request *houlev1.PutPluginValueRequest) (*houlev1.PluginValue, error) {
	if _, err := s.find(ctx, request, true); err != nil {
		return nil, err
	}
	defer s.bus.Touch(request.ProjectId, houlev1.Topic_TOPIC_PLUGIN, request.PluginId)
	value := &houlev1.PluginValue{Key: request.Key, Value: request.GetValue()}
	if request.Value == nil {
		return value, s.db.PluginValueDelete(ctx, request.ProjectId, request.PluginId, request.Key)
	}
	stored, err := s.db.PluginValuePut(ctx, store.PluginValuePutParams{
		ProjectID: request.ProjectId, PluginID: request.PluginId, Key: request.Key, Value: append([]byte{}, value.Value...), Most: maxPluginKeys,
	})
	if err == nil && stored == 0 {
		return nil, rpc.Refused("The plugin %s has stored %d keys in this project, which is the limit. Remove some first.", request.PluginId, maxPluginKeys)
	}
	return value, err
}

func (c *Control) GetPluginFiles(ctx context.Context, request *houlev1.GetPluginFilesRequest) (*houlev1.PluginFiles, error) {
	job, err := c.leased(ctx, request.Lease)
	if err != nil {
		return nil, err
	}
	files, err := c.pluginFiles(ctx, request.PluginId)
	if err != nil {
		return nil, err
	}
	plugin, err := pluginService{Control: c}.find(ctx, &houlev1.GetPanelFilesRequest{ProjectId: job.ProjectID, PluginId: request.PluginId}, true)
	if err == nil && plugin.Digest != request.Digest {
		err = rpc.Raced("It was replaced as the session began.")
	}
	return files, err
}

func (c *Control) UsePluginStorage(ctx context.Context, request *houlev1.UsePluginStorageRequest) (*houlev1.ListPluginValuesResponse, error) {
	job, err := c.leased(ctx, request.Lease)
	if err != nil {
		return nil, err
	}
	if list := request.GetList(); list != nil {
		list.ProjectId = job.ProjectID
		return pluginService{Control: c}.ListPluginValues(ctx, list)
	}
	request.GetPut().ProjectId = job.ProjectID
	value, err := pluginService{Control: c}.PutPluginValue(ctx, request.GetPut())
	return &houlev1.ListPluginValuesResponse{Values: []*houlev1.PluginValue{value}}, err
}
