package toolhost

import (
	"io"
	"net/http"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Storage is one plugin's storage in one project, with the messages that REST has for it.
type Storage struct {
	Control             houlev1.WorkerServiceClient
	Lease               *houlev1.Lease
	ProjectID, PluginID string
}

func (s Storage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply, err := s.answer(r)
	if err != nil {
		w.WriteHeader(runtime.HTTPStatusFromCode(status.Code(err)))
		reply = status.Convert(err).Proto()
	}
	encoded, _ := rpc.JSON.Marshal(reply)
	_, _ = w.Write(encoded)
}

func (s Storage) answer(r *http.Request) (proto.Message, error) {
	request := &houlev1.UsePluginStorageRequest{Lease: s.Lease}
	if query := r.URL.Query(); r.Method == http.MethodGet {
		request.Use = &houlev1.UsePluginStorageRequest_List{List: &houlev1.ListPluginValuesRequest{
			ProjectId: s.ProjectID, PluginId: s.PluginID, Prefix: query.Get("prefix"), PageToken: query.Get("pageToken"),
		}}
		return s.Control.UsePluginStorage(r.Context(), request)
	}
	put := &houlev1.PutPluginValueRequest{}
	body, _ := io.ReadAll(io.LimitReader(r.Body, 1<<20))
	if err := protojson.Unmarshal(body, put); err != nil {
		return nil, rpc.Invalid(`Send {"key": "…", "value": "…"}: %v`, err)
	}
	put.ProjectId, put.PluginId, request.Use = s.ProjectID, s.PluginID, &houlev1.UsePluginStorageRequest_Put{Put: put}
	return s.Control.UsePluginStorage(r.Context(), request)
}
