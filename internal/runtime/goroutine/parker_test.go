package goroutine

import (
	"testing"
	"testing/synctest"
)

func TestUnparkMayComeBeforePark(t *testing.T) {
	var p Parker
	for range 2 {
		p.Prepare(false)
		p.Unpark()
		p.Park()
	}
}

// synctest.Wait returns only if the goroutine is durably blocked.
func TestDurablePark(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p Parker
		woken := make(chan bool, 1)
		p.Prepare(true)
		go func() {
			p.Park()
			woken <- true
		}()
		synctest.Wait()
		if len(woken) > 0 {
			t.Error("it has not waited")
		}
		p.Unpark()
		<-woken
	})
}
