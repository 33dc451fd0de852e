// Package vault encrypts what must not lie readable in the database or its backups.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Vault holds the key.
type Vault struct {
	aead cipher.AEAD
	key  []byte
}

// Open reads the key in a file, which it creates the first time.
func Open(file string) (*Vault, error) {
	key, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		key, err = create(file)
	}
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", file, err)
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Vault{aead, key}, err
}

func create(file string) ([]byte, error) {
	key := make([]byte, 32)
	rand.Read(key)
	draft, err := os.CreateTemp(filepath.Dir(file), "key")
	if err != nil {
		return nil, err
	}
	_, err = draft.Write(key)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return nil, err
	}
	return key, os.Rename(draft.Name(), file)
}

// Seal encrypts a value, so that it opens only under the same name.
func (v *Vault) Seal(name string, value []byte) []byte {
	return v.aead.Seal(nil, nil, value, []byte(name))
}

// Unseal decrypts.
func (v *Vault) Unseal(name string, sealed []byte) ([]byte, error) {
	return v.aead.Open(nil, nil, sealed, []byte(name))
}

// Digest returns a name for a secret value, which tells nothing of it to anyone without the key.
func (v *Vault) Digest(value string) string {
	digest, _ := hkdf.Key(sha256.New, v.key, nil, value, 16) // only a length can be refused
	return fmt.Sprintf("%x", digest)
}
