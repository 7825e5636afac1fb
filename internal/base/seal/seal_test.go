package seal

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// The expected value is the example in the appendix of the SipHash paper.
func TestSipHash(t *testing.T) {
	var key Key
	for i := range key.secret {
		key.secret[i] = byte(i)
	}
	for split := range 16 {
		hash := newSipHash(&key)
		_, _ = hash.Write(key.secret[:split])
		_, _ = hash.Write(key.secret[split:15])
		if got := hash.sum(); got != 0xa129ca6149be45e5 {
			t.Errorf("written in two parts at %d: %x", split, got)
		}
	}
}

func TestKeyIsKeptAndPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ddgen", "key")
	first, err := makeKey(path)
	if err != nil {
		t.Fatal(err)
	}
	if second, err := makeKey(path); err != nil || *second != *first {
		t.Errorf("a second maker got %v, %v; want the first's key", second, err)
	}
	if err := os.Chmod(path, 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := readKey(path); err == nil && runtime.GOOS != "windows" {
		t.Error("a key that others can read was accepted")
	}
}
