package epoch

import (
	"testing"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/testenv/gatetest"
	"github.com/ddgen/ddgen/logging"
)

func TestOnlyTheUsersMessagesAreCountedAndLogged(t *testing.T) {
	all, err := logging.ParsePolicy("all")
	if err != nil {
		t.Fatal(err)
	}
	gatetest.Install(t, gate.Hooks{Policy: all})
	user, library := goroutine.Site(site.Site{Package: "app"}.Encode()), goroutine.Site(site.Site{Package: "lib", Library: true}.Encode())
	for _, sender := range []uint32{user, library} {
		for _, receiver := range []uint32{user, library} {
			var from, to goroutine.G
			logged := Picks(&to, receiver, Sent(&from, sender))
			if (from.Sent == 1) != (sender == user) || logged != (sender == user && receiver == user) {
				t.Errorf("from site %d to %d: %d counted, logged %t", sender, receiver, from.Sent, logged)
			}
		}
	}
}
