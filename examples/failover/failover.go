// Package failover keeps a number on a primary and a backup, which talk over HTTP.
// It has a bug that only a partition shows; docs/network.md finds and mends it.
package failover

import (
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"
)

const (
	heartbeat = 100 * time.Millisecond
	// takeover is how long the backup may hear nothing before it takes charge.
	takeover = time.Second
)

// A Backup follows a primary until that falls silent.
type Backup struct {
	mu       sync.Mutex
	value    int
	heard    time.Time
	inCharge bool
}

// NewBackup returns one that has just heard of its primary.
func NewBackup() *Backup { return &Backup{heard: time.Now()} }

// Get returns the value, and whether the backup is in charge.
func (b *Backup) Get() (value int, inCharge bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.value, b.tookOver()
}

func (b *Backup) tookOver() bool {
	b.inCharge = b.inCharge || time.Since(b.heard) > takeover
	return b.inCharge
}

// ServeHTTP takes a value from the primary. Values only grow, so one that comes late does no harm.
func (b *Backup) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	value, err := strconv.Atoi(r.URL.Query().Get("value"))
	if err != nil || b.tookOver() {
		w.WriteHeader(http.StatusConflict)
		return
	}
	b.value, b.heard = max(b.value, value), time.Now()
}

// A Primary takes the writes.
type Primary struct {
	backup string
	client *http.Client

	mu    sync.Mutex
	value int
}

// NewPrimary returns one whose backup is at a URL.
func NewPrimary(backup string) *Primary {
	return &Primary{backup: backup, client: &http.Client{Transport: new(http.Transport), Timeout: 2 * heartbeat}}
}

// Run sends heartbeats until stop is closed.
func (p *Primary) Run(stop <-chan struct{}) {
	defer p.client.CloseIdleConnections()
	for {
		select {
		case <-time.After(heartbeat):
			_ = p.replicate() // the next one may get through
		case <-stop:
			return
		}
	}
}

// Get returns the latest value that the primary was given.
func (p *Primary) Get() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.value
}

// Put raises the value. If it returns nil, the value is safe.
func (p *Primary) Put(value int) error {
	p.mu.Lock()
	p.value = max(p.value, value)
	p.mu.Unlock()
	_ = p.replicate() // if that fails, a heartbeat will bring it
	return nil
}

func (p *Primary) replicate() error {
	response, err := p.client.Post(p.backup+"?value="+strconv.Itoa(p.Get()), "", nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New("the backup has taken over")
	}
	return nil
}
