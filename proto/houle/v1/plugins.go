package houlev1

import (
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// The limits of a plugin's folder.
const MaxPluginBytes, MaxPluginFiles = 32 << 20, 20_000

// ErrPluginTooLarge is a folder past them.
var ErrPluginTooLarge = status.Errorf(codes.InvalidArgument, "The plugin is over %d MiB or %d files, which is the limit. Bundle its dependencies.", MaxPluginBytes>>20, MaxPluginFiles)
