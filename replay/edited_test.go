package replay_test

import (
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// Each program is the packages in which it takes a lock, in order.
func TestAlign(t *testing.T) {
	for _, test := range []struct{ recorded, edited, want string }{
		{"log app", "log app", "=log =app"},
		{"app", "log app log/slog", "+log =app +log/slog"},
		{"log log app", "app", "-log -log =app"},
		{"log app log app", "log log app app", "=log +log =app -log =app"},
		{"log/slog app", "log app", "+log -log/slog =app"},
		{"app", "net/http app", "diverges"},
		{"log/syslog app", "app", "diverges"},
	} {
		file := recording(t, func(p *process) {
			locks := map[string]*historytest.Object{}
			for pkg := range strings.FieldsSeq(test.recorded) {
				if locks[pkg] == nil {
					locks[pkg] = p.Main.Touch(trace.ClassMutex)
				}
				p.Main.At(p.SiteOf(site.Site{Package: pkg, Function: "f"}))
				p.Main.Block(historytest.Want(trace.Lock, locks[pkg]))
				p.Main.Do(trace.Lock, locks[pkg])
			}
		})
		if got := replayEdited(t, file, strings.Fields(test.edited)); got != test.want {
			t.Errorf("%q after %q: got %q, want %q", test.edited, test.recorded, got, test.want)
		}
	}
}

func replayEdited(t *testing.T, file *trace.File, packages []string) string {
	d := newDriver(t, file, nil)
	g := d.tasks[1]
	for g.Seq == 0 { // its Start
		d.step(g)
	}
	var steps []string
	for _, pkg := range packages {
		at := &trace.SiteID{Package: pkg, Function: "f"}
		edit, divergence := g.Align(at, trace.Lock)
		for ; edit == replay.Removed && g.Ready(); edit, divergence = g.Align(at, trace.Lock) {
			steps = append(steps, "-"+file.Site(g.left[0].Site).Package)
			g.left = g.left[1:]
			d.require(g.Skip())
		}
		d.require(divergence)
		if edit == replay.Added {
			steps = append(steps, "+"+pkg)
		} else if _, _, divergence := g.Arrive(at, []replay.Option{{Kind: trace.Lock, Site: at}}); divergence != nil || !g.Ready() {
			return "diverges"
		} else {
			steps, g.left = append(steps, "="+pkg), g.left[1:]
		}
		d.require(g.Logged(&record{Kind: trace.Lock}))
	}
	if d.CompletedBy == 0 {
		t.Errorf("%q leaves the replay incomplete", packages)
	}
	return strings.Join(steps, " ")
}
