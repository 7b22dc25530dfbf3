package connection

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// KeyFile is the key's name in the data folder.
const KeyFile = "secrets.key"

const keySize = 32

var errLostKey = errors.New(KeyFile + " in the data folder does not open its secret: restore that file, or enter the secret again")

// Key encrypts secrets at rest, with AES-256-GCM.
type Key struct{ aead cipher.AEAD }

// LoadKey reads the key in a data folder, and makes one if there is none.
func LoadKey(dir string) (*Key, error) {
	path := filepath.Join(dir, KeyFile)
	raw, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createKey(path); err == nil || errors.Is(err, fs.ErrExist) {
			raw, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("load the key for secrets: %w", err)
	}
	if len(raw) != keySize {
		return nil, fmt.Errorf("%s is damaged: restore it from a backup, or delete it and enter every secret again", path)
	}
	block, err := aes.NewCipher(raw)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Key{aead}, err
}

// createKey links a finished file into place, so neither a crash nor a second node leaves half a key or two.
func createKey(path string) error {
	f, err := os.CreateTemp(filepath.Dir(path), KeyFile+"-*") // mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	raw := make([]byte, keySize)
	rand.Read(raw)
	_, err = f.Write(raw)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Link(f.Name(), path)
}

// Seal encrypts a secret. The label says what it is for; Open needs the same one.
func (k *Key) Seal(label, secret string) string {
	return base64.StdEncoding.EncodeToString(k.aead.Seal(nil, nil, []byte(secret), []byte(label)))
}

// Open decrypts what Seal returned.
func (k *Key) Open(label, sealed string) (string, error) {
	raw, err := base64.StdEncoding.DecodeString(sealed)
	if err == nil {
		raw, err = k.aead.Open(nil, nil, raw, []byte(label))
	}
	if err != nil {
		return "", errLostKey
	}
	return string(raw), nil
}
