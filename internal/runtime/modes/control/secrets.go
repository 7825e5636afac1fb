package control

import (
	"os"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// secrets are the bytes that a schedule gets from crypto/rand. Programs make keys of them and store those,
// so they never follow from a seed. The journal has them, and an order that repeats a failure may hand them back.
type secrets struct {
	given   container.Map[schedule.Secret]
	journal *os.File
	noted   int // bytes
}

// maxSecrets is how many bytes a journal takes. More than that is filling rather than keys.
const maxSecrets = 256 << 10

// Secret implements [gate.Random].
//
//go:norace
func (s *scheduler) Secret(at site.Text, buffer []byte) {
	g, _ := goroutine.Current()
	decoded, _ := at.Decode()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	p, ok := g.Watcher.(*player)
	if !ok || len(buffer) == 0 {
		return
	}
	// The site is part of the key, so that what was a nonce in one schedule does not become a private key in another.
	p.secrets++
	key := wire.Mix(wire.Mix(p.id, p.secrets), schedule.SiteKey(trace.Site(decoded))) | 1
	if given := s.secrets.given.Get(key); given != nil && len(given.Bytes) == len(buffer) {
		race.Copy(buffer, given.Bytes)
	}
	if s.secrets.noted+len(buffer) <= maxSecrets {
		s.secrets.noted += len(buffer)
		writeJournal(s.secrets.journal, schedule.Secret{Key: key, Bytes: buffer}.JournalLine())
	}
}
