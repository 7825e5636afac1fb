package core

import (
	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
)

// Random returns g's next random number. Each goroutine has a sequence of its own, which the schedule does not disturb.
//
//go:norace
func (s *Scheduler) Random(g *Goroutine) uint64 {
	g.draws++
	return wire.Mix(wire.Mix(wire.Mix(s.order.Values, g.id), g.draws), 0x2545F4914F6CDD1D)
}

// secrets are the bytes that a schedule gets from crypto/rand. Programs make keys of them and store those,
// so they never follow from a seed. The journal has them, and an order that repeats a failure may hand them back.
type secrets struct {
	given container.Map[schedule.Secret]
	noted int // bytes
}

// maxSecrets is how many bytes a journal takes. More than that is filling rather than keys.
const maxSecrets = 256 << 10

// Secret is given the bytes that g has just read from crypto/rand at a site, and replaces them if the order has that read.
//
//go:norace
func (s *Scheduler) Secret(g *Goroutine, at site.Text, buffer []byte) {
	// The site is part of the key, so that what was a nonce in one schedule does not become a private key in another.
	g.secrets++
	key := wire.Mix(wire.Mix(g.id, g.secrets), siteKey(at)) | 1
	if given := s.secrets.given.Get(key); given != nil && len(given.Bytes) == len(buffer) {
		race.Copy(buffer, given.Bytes)
	}
	if s.secrets.noted+len(buffer) <= maxSecrets {
		s.secrets.noted += len(buffer)
		s.system.WriteJournal(schedule.Secret{Key: key, Bytes: buffer}.JournalLine())
	}
}
