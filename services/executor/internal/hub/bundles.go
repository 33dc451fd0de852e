package hub

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
)

// looseLimit is how many objects are worth a pack of their own, as in git fetch.
const looseLimit = 100

// Unbundle stores what a job's workspace held. It reads the bundle as it streams in, which git's own commands cannot.
func (h Hub) Unbundle(ctx context.Context, jobID, bundleID string, bundle io.Reader) error {
	reader := bufio.NewReader(bundle)
	var updates strings.Builder
	var largeFiles []string
	for {
		line, err := reader.ReadString('\n')
		if err != nil {
			return fmt.Errorf("read the header of bundle %s: %w", bundleID, err)
		}
		if line == "\n" {
			break
		}
		// Other lines give the version (#), capabilities (@) and prerequisites (-).
		switch object, name, isRef := strings.Cut(strings.TrimSpace(line), " refs/houle/"); {
		case !isRef || strings.ContainsAny(line[:1], "#@-"):
		case strings.HasPrefix(name, "lfs-"):
			largeFiles = append(largeFiles, object)
		default:
			fmt.Fprintf(&updates, "update refs/houle/saved/%s/%s/%s\x00%s\x00\x00", jobID, bundleID, name, object)
		}
	}
	header, err := reader.Peek(12) // "PACK", a version, and the number of objects
	if err != nil {
		return fmt.Errorf("read the pack of bundle %s: %w", bundleID, err)
	}
	unpack := []string{"unpack-objects", "-q"}
	if binary.BigEndian.Uint32(header[8:]) > looseLimit {
		unpack = []string{"index-pack", "--stdin", "--fix-thin"}
	}
	if _, err := h.Feed(ctx, reader, unpack...); err != nil {
		return err
	}
	if err := h.keepLFS(ctx, largeFiles); err != nil {
		return err
	}
	_, err = h.Feed(ctx, strings.NewReader(updates.String()), "update-ref", "-z", "--stdin")
	return err
}

// SavedWork returns the commit that holds the files which a job left, or "".
func (h Hub) SavedWork(ctx context.Context, jobID string) (string, error) {
	return h.Run(ctx, "for-each-ref", "--count=1", "--sort=-committerdate", "--format=%(objectname)", "refs/houle/saved/"+jobID+"/*/work")
}

// Saved returns the commits that came out of a job's workspace.
func (h Hub) Saved(ctx context.Context, jobID string) ([]string, error) {
	output, err := h.Run(ctx, "for-each-ref", "--sort=-committerdate", "--format=%(objectname)", "refs/houle/saved/"+jobID+"/")
	return strings.Fields(output), err
}
