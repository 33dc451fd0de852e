package local

import (
	"errors"
	"io/fs"
	"os"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/houle-dev/houle/internal/rpc"
	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
)

// Login returns the shared server that this home's commands call, or nil if they call their own.
func (h Home) Login() *houlev1.Login {
	login := &houlev1.Login{}
	if content, err := os.ReadFile(h.Private("login.json")); err != nil || protojson.Unmarshal(content, login) != nil {
		return nil
	}
	return login
}

// SetLogin stores a login, or with nil forgets it.
func (h Home) SetLogin(login *houlev1.Login) error {
	if login == nil {
		if err := os.Remove(h.Private("login.json")); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	content, err := rpc.JSON.Marshal(login)
	if err != nil {
		return err
	}
	return h.install(h.Private("login.json"), content, os.Rename)
}
