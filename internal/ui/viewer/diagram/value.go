package diagram

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/logging/trace"
)

// A nodeValue is what the trace holds of an event's value. Few events have one.
type nodeValue struct {
	node   Node
	number int64
	text   string // if it is not a number
}

func (b *builder) noteValue(n Node, e *history.Event) {
	switch e.Kind {
	case trace.Add, trace.Len, trace.Quit, trace.Sleep, trace.Arm, trace.Range:
		b.values = append(b.values, nodeValue{node: n, number: e.Value})
	case trace.Recv:
		if e.Logging == history.Logged {
			b.values = append(b.values, nodeValue{node: n, text: captured.Logged(e).Short(b.names)})
		}
	case trace.NetRead, trace.NetWrite:
		if !e.Has(trace.Closed) {
			b.values = append(b.values, nodeValue{node: n, text: display.Bytes(e.Payload, uint64(max(e.Value, 0)))})
		}
	case trace.Mark:
		if _, values, has := strings.Cut(display.Mark(e.Site, e.Payload), " "); has {
			b.values = append(b.values, nodeValue{node: n, text: display.Clip(values, maxSource)})
		}
	case trace.NetError:
		text, _, _ := bytes.Cut(e.Payload, []byte{0})
		b.values = append(b.values, nodeValue{node: n, text: display.Clip(string(text), maxSource)})
	}
}

// valueOf returns the text of n's value, or "" if the trace has none. A message's value is its receive's.
func (x *Index) valueOf(n Node) string {
	if at, found := slices.BinarySearchFunc(x.values, n, func(v nodeValue, n Node) int { return cmp.Compare(v.node, n) }); found {
		return x.valueText(x.values[at])
	}
	return ""
}

func (x *Index) valueText(v nodeValue) string {
	switch x.Shapes[x.shape[v.node]].key.kind {
	case trace.Add:
		return fmt.Sprintf("%+d", v.number)
	case trace.Len:
		return fmt.Sprint(v.number)
	case trace.Quit:
		return fmt.Sprint("status ", v.number)
	case trace.Sleep, trace.Arm:
		return time.Duration(v.number).String()
	case trace.Range:
		if v.number == 0 { // a sync.Map does not count its entries
			return ""
		}
		return fmt.Sprint(v.number, " entries")
	}
	return v.text
}
