package hang

import (
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/findings"
)

func TestWhenAHangIsFinal(t *testing.T) {
	// The watch begins in the future or long ago, so that the test's own speed does not matter.
	fresh, old := time.Now().Add(time.Hour), time.Now().Add(-time.Hour)
	wakers := []string{"lib.Later"}
	for _, test := range []struct {
		name  string
		watch Watch
		hang  findings.Hang
		want  bool
	}{
		{"locks alone", Watch{since: fresh, wakers: wakers}, findings.Hang{Certain: true, Locked: true, Attended: true}, true},
		{"a lock and a channel", Watch{since: fresh}, findings.Hang{Locked: true}, true},
		{"beside I/O", Watch{since: fresh}, findings.Hang{Locked: true, Attended: true}, false},
		{"beside an unseen timer", Watch{since: fresh, wakers: wakers}, findings.Hang{Locked: true}, false},
		{"beside I/O for long", Watch{since: old}, findings.Hang{Locked: true, Attended: true}, true},
		{"no lock, beside an unseen timer for long", Watch{since: old, wakers: wakers}, findings.Hang{}, false},
	} {
		if got := test.watch.isFinal(&test.hang, func(string) {}); got != test.want {
			t.Errorf("%s: got %v", test.name, got)
		}
	}
}
