package plugins

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

const (
	// maxToolName is the strictest provider's limit, for a whole name: mcp__SERVER__TOOL.
	maxToolName = 64
	// maxStem leaves 25 bytes of that to the tool.
	maxStem = 15
)

// ServerName is what agents call a plugin's server. The digest keeps apart those whose stems are alike.
func ServerName(pluginID, serverID string) string {
	sum := sha256.Sum256([]byte(pluginID + "\x00" + serverID))
	return fmt.Sprintf("%s_%x", stem(pluginID+"_"+serverID, maxStem), sum[:8])
}

// ToolName is what agents call a server's tool: its own name, if every provider takes that.
func ToolName(server, tool string) string {
	room := maxToolName - len("mcp__"+server+"__")
	if len(tool) <= room && tool != "" && !strings.ContainsFunc(tool, func(r rune) bool { return !isPlain(r) && r != '_' && r != '-' }) {
		return tool
	}
	sum := sha256.Sum256([]byte(tool))
	return fmt.Sprintf("%s_%x", stem(tool, room-9), sum[:4])
}

// stem never holds two underscores in a row, which is how agents tell a server from its tool.
func stem(name string, room int) string {
	joined := strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !isPlain(r) }), "_")
	if joined == "" {
		return "x"
	}
	return strings.TrimSuffix(joined[:min(len(joined), room)], "_")
}

func isPlain(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
