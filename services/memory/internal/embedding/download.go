package embedding

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// DefaultModel reads twelve languages into one space, so a French query finds an English note.
const DefaultModel = "ibm-granite/granite-embedding-107m-multilingual"

type modelFile struct {
	name   string
	size   int64
	sha256 string
}

var defaultFiles = []modelFile{
	{"config.json", 697, "aa3b6a5d1d6efeacdb844fb8ba773556463af2195003ad5e70a6f014d11be9cf"},
	{"1_Pooling/config.json", 191, "7fae3727656cff4a760964a58f1e4b31695c97c75d2e26346df32a87d494bbca"},
	{"tokenizer.json", 9081382, "7fc9e475f2ac473f070052d92b0c46ec2b91d9cd672935feb6fd837a65d33f78"},
	{"model.safetensors", 214000232, "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283"},
}

// stall is how long a download may make no progress.
const stall = 2 * time.Minute

// download fetches the files that dir lacks. A file takes its name only once its checksum is right.
func download(ctx context.Context, hub, dir string, files []modelFile, progress func(done, total int64)) error {
	var done, total int64
	for _, file := range files {
		total += file.size
	}
	for _, file := range files {
		if path := filepath.Join(dir, file.name); !file.isAt(path) {
			progress(done, total)
			address := strings.TrimRight(hub, "/") + "/" + DefaultModel + "/resolve/main/" + file.name
			if err := file.fetch(ctx, address, path, func(have int64) { progress(done+have, total) }); err != nil {
				return fmt.Errorf("download %s: %w", file.name, err)
			}
		}
		done += file.size
	}
	return nil
}

func (f modelFile) isAt(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() == f.size
}

// fetch goes on from what an earlier try left.
func (f modelFile) fetch(ctx context.Context, address, path string, progress func(int64)) error {
	unlock, err := lock(ctx, filepath.Dir(path))
	if err != nil {
		return err
	}
	defer unlock()
	if f.isAt(path) {
		return nil
	}
	part, err := os.OpenFile(path+".part", os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer part.Close()
	if err := f.complete(ctx, address, part, progress); err != nil {
		return err
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, io.NewSectionReader(part, 0, f.size+1)); err != nil {
		return err
	}
	if sum := hex.EncodeToString(hash.Sum(nil)); sum != f.sha256 {
		return errors.Join(fmt.Errorf("its SHA-256 is %s, not %s, so it was thrown away", sum, f.sha256), os.Remove(part.Name()))
	}
	if err := part.Sync(); err != nil {
		return err
	}
	return os.Rename(part.Name(), path)
}

func (f modelFile) complete(ctx context.Context, address string, part *os.File, progress func(int64)) error {
	have, err := part.Seek(0, io.SeekEnd)
	if err != nil || have >= f.size {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stall, func() { cancel(fmt.Errorf("nothing came for %v", stall)) })
	defer watchdog.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return errors.New("HF_ENDPOINT is not a valid address")
	}
	if have > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", have))
	}
	response, err := send(request, "")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusPartialContent {
		have, err = 0, part.Truncate(0)
	}
	for err == nil && have < f.size {
		var copied int64
		copied, err = io.CopyN(part, response.Body, min(256<<10, f.size-have))
		have += copied
		watchdog.Reset(stall)
		progress(have)
	}
	if errors.Is(err, io.EOF) { // the server's file is shorter than ours, which the checksum reports
		return nil
	}
	return err
}

// lock makes a folder, and waits until no other instance of Houle is downloading into it.
func lock(ctx context.Context, dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	for ctx.Err() == nil && errors.Is(syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		time.Sleep(200 * time.Millisecond)
	}
	if ctx.Err() != nil {
		return nil, errors.Join(ctx.Err(), folder.Close())
	}
	return func() { _ = folder.Close() }, nil
}
