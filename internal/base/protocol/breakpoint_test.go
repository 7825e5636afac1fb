package protocol

import (
	"testing"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/logging/trace"
)

func TestBreakpointsInLibraries(t *testing.T) {
	own := &site.Site{Package: "app", File: "server.go", Line: 7, Name: "s.mu"}
	library := &site.Site{Package: "database/sql", File: "server.go", Line: 7, Name: "db.mu", Library: true}
	named := func(name string) Breakpoint { return Breakpoint{Channels: []Channel{{Name: name, Operand: name}}} }
	for _, test := range []struct {
		name       string
		breakpoint Breakpoint
		at, made   *site.Site
		want       bool
	}{
		{"a kind", Breakpoint{}, library, library, false},
		{"a kind, on the user's object", Breakpoint{}, library, own, true},
		{"the network", Breakpoint{Kinds: []trace.Kind{trace.Lock, trace.NetRead}}, library, new(site.Site), true},
		{"a name", named("mu"), library, library, false},
		{"a name of the user's", named("mu"), library, own, true},
		{"a name with its package", named("sql.db.mu"), library, library, true},
		{"a name with another package", named("http.db.mu"), library, library, false},
		{"the user's line", Breakpoint{File: "server.go", Line: 7}, library, library, false},
		{"a library's line", Breakpoint{File: "server.go", Line: 7, Library: true}, library, library, true},
		{"a library's line, in the user's file", Breakpoint{File: "server.go", Line: 7, Library: true}, own, own, false},
	} {
		if b := test.breakpoint; (b.Covers(trace.Lock, test.at) && b.CoversChannel(test.at, "", test.made)) != test.want {
			t.Errorf("%s: applies is not %t", test.name, test.want)
		}
	}
}
