package workspace

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
)

// holds says whether a file is, byte for byte, a blob. Git may call it modified all the same, if it was committed
// against its attributes: with CRLF under "text", or whole under LFS.
func (w *Workspace) holds(path, blob string) bool {
	tree, err := os.OpenRoot(w.Dir)
	if err != nil {
		return false
	}
	defer tree.Close()
	info, err := tree.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := tree.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	sum := sha1.New()
	if isSHA256(blob) {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", info.Size())
	_, err = io.Copy(sum, file)
	return err == nil && hex.EncodeToString(sum.Sum(nil)) == blob
}
