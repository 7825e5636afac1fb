package system

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/testenv/gatetest"
	"github.com/ddgen/ddgen/logging/trace"
)

// A buffer is a pipe that never waits, and is at its end whenever it is empty.
type buffer struct{ bytes.Buffer }

func (*buffer) SetWriteDeadline(time.Time) error { return nil }

func (*buffer) SetReadDeadline(time.Time) error { return nil }

func TestEventsOfPipes(t *testing.T) {
	for _, test := range []struct{ name, steps, want string }{
		{"a read follows the write of its last byte", "w w r r r c r", "write 3<0, write 3<2, read 2<2, read 2<3, read 2<3, close 1<3, read 0<7"},
		{"prints are no events, and nor are the reads after them", "w p r r r c r", "write 3<0, close 1<2, read 0<3"},
		{"nor is what passes once a descriptor is out", "w r x w r r r", "write 3<0, read 2<2, read 0<0"},
	} {
		log := gatetest.Install(t, gate.Hooks{})
		number := gatetest.Run(func() {
			r, w := new(hooks).Pipe("", errors.ErrUnsupported)
			d := new(buffer)
			for step := range strings.FieldsSeq(test.steps) {
				switch step {
				case "w":
					_, _ = w.Write("", nil, d, []byte("abc"))
				case "p":
					_, _ = w.Write("", os.Stdout, d, []byte("abc"))
				case "r":
					_, _ = r.Read("", d, make([]byte, 2))
				case "c":
					_ = w.Close("", func() error { return nil })
				case "x":
					w.Expose("")
				}
			}
		})
		var got []string
		for _, r := range log.Events(number) {
			if r.Kind.IsPipe() && r.Order > 1 {
				got = append(got, fmt.Sprintf("%s %d<%d", strings.TrimPrefix(r.Kind.String(), "pipe-"), r.Value, r.Cause.Order))
			}
		}
		if got := strings.Join(got, ", "); got != test.want {
			t.Errorf("%s:\ngot  %s\nwant %s", test.name, got, test.want)
		}
	}
}

func TestTraitsOfReads(t *testing.T) {
	for _, test := range []struct {
		n, unread uint64
		want      []byte
	}{
		{1, 2, nil},
		{2, 2, []byte{trace.Drained}},
		{2, 5000, []byte{trace.MadeRoom}},
		{5000, 5000, []byte{trace.Drained | trace.MadeRoom}},
	} {
		if got := traitsOf(test.n, test.unread); !bytes.Equal(got, test.want) {
			t.Errorf("%d of %d bytes: got %v, want %v", test.n, test.unread, got, test.want)
		}
	}
}
