package recall

import (
	"fmt"
	"syscall"
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/internal/runtime/valuejson"
)

// A result is the members of the three objects in a cut's line, each after a comma.
type result struct {
	goroutines, transit, channels []byte
	named                         map[uint64]bool // the channels
}

// How many values are written of one variable or message. The more a cut has, the fewer each gets.
const (
	cutBudget   = 1 << 20
	leastBudget = 100
	mostBudget  = 10_000
)

func (r *reader) deep() *valuejson.Deep {
	share := cutBudget / (len(r.cut.Stops) + len(r.cut.Messages) + 1)
	return &valuejson.Deep{Channel: r.nameChannel, Budget: min(max(share, leastBudget), mostBudget)}
}

func (r *reader) nameChannel(p unsafe.Pointer) uint64 {
	number := channel.Number(p)
	if number >= uint64(len(r.objects)) || r.objects[number].Goroutine == 0 {
		return 0
	}
	if r.result.named == nil {
		r.result.named = map[uint64]bool{}
	}
	if event := r.objects[number]; !r.result.named[number] {
		r.result.named[number] = true
		r.result.channels = fmt.Appendf(r.result.channels, `,"%d":{"goroutine":%d,"seq":%d}`, number, event.Goroutine, event.Seq)
	}
	return number
}

func (r *reader) writeVariables(goroutine uint64, names string, values []any) {
	text := r.deep().Variables(names, values)
	r.result.goroutines = fmt.Appendf(r.result.goroutines, `,"%d":%s`, goroutine, text)
	r.progress++
}

// finishCut writes the cut's line, and goes on to the next cut or ends the process.
func (r *reader) finishCut(missed bool) {
	for _, send := range r.cut.Messages {
		m := r.messages[send]
		if m.value.IsValid() && !missed {
			text := r.deep().Message(m.value)
			r.result.transit = fmt.Appendf(r.result.transit, `,"%d@%d":%s`, send.Goroutine, send.Seq, text)
		}
		m.cuts--
		if m.cuts == 0 {
			delete(r.messages, send)
		}
	}
	members := func(text []byte) []byte { return text[min(1, len(text)):] }
	_, err := fmt.Fprintf(r.results, `{"number":%d,"goroutines":{%s},"transit":{%s},"channels":{%s},"missed":%t}`+"\n",
		r.cut.Number, members(r.result.goroutines), members(r.result.transit), members(r.result.channels), missed)
	r.misses++
	if !missed {
		r.misses = 0
	}
	if err != nil || len(r.plan) == 0 || r.misses == maxMisses {
		syscall.Exit(0)
	}
	r.nextCut()
}
