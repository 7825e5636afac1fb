package failover

import (
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

func TestNoWriteIsLost(t *testing.T) {
	backup := NewBackup()
	server := httptest.NewServer(backup)
	defer server.Close()
	primary, stop := NewPrimary(server.URL), make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() { primary.Run(stop) })
	defer running.Wait()
	defer close(stop)

	safe := 0
	for value := 1; value <= 5; value++ {
		if primary.Put(value) == nil {
			safe = value
		}
		time.Sleep(heartbeat / 2)
	}
	got, inCharge := backup.Get()
	if !inCharge {
		got = primary.Get()
	}
	if got < safe {
		t.Errorf("%d was safe, and the service now has %d", safe, got)
	}
}
