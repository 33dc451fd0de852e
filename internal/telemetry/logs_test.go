package telemetry

import (
	"log/slog"
	"strings"
	"testing"
)

func TestALogLineNamesItsTrace(t *testing.T) {
	const id = "0af7651916cd43dd8448eb211c80319c"
	var line strings.Builder
	logger := slog.New(traced{slog.NewJSONHandler(&line, nil)}).With("service", "test")
	logger.ErrorContext(WithParent(t.Context(), "00-"+id+"-b7ad6b7169203331-00"), "call failed")
	if !strings.Contains(line.String(), `"trace_id":"`+id+`"`) {
		t.Error(line.String())
	}
}
