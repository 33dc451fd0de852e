// Package hub reads a project's code and history from the executor's repository. It never writes there.
package hub

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/houle-dev/houle/internal/git"
	"github.com/houle-dev/houle/internal/text"
)

// Hub is a bare repository.
type Hub struct{ repo git.Repo }

// Has says whether a commit is still there.
func (h Hub) Has(ctx context.Context, commit string) bool {
	_, err := h.repo.Run(ctx, "cat-file", "-e", "--end-of-options", commit+"^{commit}")
	return commit != "" && err == nil
}

// Tree maps the path of each regular file of a commit to its blob.
func (h Hub) Tree(ctx context.Context, commit string) (map[string]string, error) {
	listing, err := h.repo.Run(ctx, "ls-tree", "-r", "-z", "--end-of-options", commit)
	tree := map[string]string{}
	for _, entry := range git.Fields(listing) {
		about, path, _ := strings.Cut(entry, "\t")
		if blob := regularBlob(about, about[strings.LastIndexByte(about, ' ')+1:]); blob != "" {
			tree[text.Valid(path)] = blob
		}
	}
	return tree, err
}

func regularBlob(mode, object string) string {
	if !strings.HasPrefix(mode, "100") {
		return ""
	}
	return object
}

// Read hands over the content of each blob that exists and has at most limit bytes.
func (h Hub) Read(ctx context.Context, blobs []string, limit int, take func(blob string, content []byte)) error {
	if len(blobs) == 0 {
		return nil
	}
	sizes, err := h.repo.Feed(ctx, strings.NewReader(strings.Join(blobs, "\n")+"\n"), "cat-file", "--batch-check", "--buffer")
	if err != nil {
		return err
	}
	var small strings.Builder
	for line := range strings.Lines(sizes) {
		if blob, size, ok := blobHeader(line); ok && size <= limit {
			small.WriteString(blob + "\n")
		}
	}
	pipe, sink := io.Pipe()
	defer pipe.Close()
	go func() {
		sink.CloseWithError(h.repo.Stream(ctx, strings.NewReader(small.String()), sink, "cat-file", "--batch", "--buffer"))
	}()
	for stream := bufio.NewReader(pipe); ; {
		line, err := stream.ReadString('\n')
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		if blob, size, ok := blobHeader(line); ok {
			content := make([]byte, size+1)
			if _, err := io.ReadFull(stream, content); err != nil {
				return err
			}
			take(blob, content[:size])
		}
	}
}

func blobHeader(line string) (blob string, size int, ok bool) {
	_, err := fmt.Sscanf(line, "%s blob %d", &blob, &size)
	return blob, size, err == nil
}
