package history_test

import (
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

func TestVectorNotesAreNotTrusted(t *testing.T) {
	for name, test := range map[string]struct {
		payload        []byte
		known, differs bool
	}{
		"right":               {nil, true, false},
		"counts too much":     {[]byte{0, 1, 5}, true, true},
		"cut short":           {[]byte{0, 1}, false, true},
		"endless number":      {[]byte{0, 0x80}, false, true},
		"no such goroutine":   {[]byte{0, 0xff, 0xff, 0x7f, 1}, false, true},
		"base is not a cause": {[]byte{2, 0}, false, true},
	} {
		t.Run(name, func(t *testing.T) {
			p := historytest.Start(t, t.TempDir(), "app")
			p.Main.Note(trace.Record{Kind: trace.Vector, Payload: test.payload})
			p.Main.Do(trace.Quit, nil) // the process died before this one's note
			events := 0
			for e, err := range historytest.Open(t, p.Path).Walk(history.Options{Vectors: true, Live: true}).Events() {
				if err != nil {
					t.Fatal(err)
				}
				events++
				first := e.Seq == 0
				if _, known := e.LiveVector(); known != (first && test.known) || e.Differs() != (first && test.differs) {
					t.Errorf("%s: known %v, differs %v", e.ID(), known, e.Differs())
				}
			}
			if events != 2 {
				t.Errorf("got %d events", events)
			}
		})
	}
}
