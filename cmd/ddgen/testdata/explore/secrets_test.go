package suite

import (
	"crypto/ed25519"
	"crypto/rand"
	"fmt"
	"io"
	"math/big"
	"os"
	"strings"
	"testing"
)

// TestSecretsStored fails if any way to crypto/rand gives what an earlier process has stored.
func TestSecretsStored(t *testing.T) {
	read, full, direct := make([]byte, 16), make([]byte, 16), make([]byte, 16)
	rand.Read(read)
	io.ReadFull(rand.Reader, full)
	rand.Reader.Read(direct)
	number, _ := rand.Int(rand.Reader, new(big.Int).Lsh(big.NewInt(1), 128))
	prime, _ := rand.Prime(rand.Reader, 128)
	key, _, _ := ed25519.GenerateKey(io.LimitReader(rand.Reader, 1000))
	stored, _ := os.ReadFile(os.Getenv("SECRETS"))
	for _, secret := range []any{read, full, direct, rand.Text(), number, prime, key} {
		if strings.Contains(string(stored), fmt.Sprintf("%x\n", secret)) {
			t.Errorf("%x has been given out before", secret)
		}
		stored = fmt.Appendf(stored, "%x\n", secret)
	}
	os.WriteFile(os.Getenv("SECRETS"), stored, 0o600)
}

func TestSecretsDecide(t *testing.T) {
	token := rand.Text()
	prime, _ := rand.Prime(rand.Reader, 32)
	if count() != 2 && token[0] >= 'A' && token[0] <= 'D' && prime.Bit(8) == 0 {
		t.Error("lost an update with", token, prime)
	}
}

func TestSecretsDoNotDecide(t *testing.T) {
	if rand.Text(); count() != 2 {
		t.Error("lost an update")
	}
}

func TestSecretsMocked(t *testing.T) {
	real := rand.Reader
	defer func() { rand.Reader = real }()
	rand.Reader = strings.NewReader("mock")
	got := make([]byte, 4)
	if rand.Read(got); string(got) != "mock" {
		t.Errorf("read %q", got)
	}
}
