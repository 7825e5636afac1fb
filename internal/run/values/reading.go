package values

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/runtime/modes/readout"
)

// A reading is what one replay wrote. Values are parsed when they are asked for.
type reading struct {
	request  readout.Request
	unread   string // why it is not complete
	full     bool
	layouts  []*layout
	parts    map[uint64]*part          // by the goroutine's number
	channels map[uint64]event          // by the replay's number
	objects  map[uint64]history.Object // likewise
}

type event struct{ goroutine, seq uint64 }

// A layout is the variables of a site.
type layout struct{ names, shared, written []string }

// A part is what was read of one goroutine. Each list is in the order of events.
type part struct {
	states    []state
	variables map[string]*series
	messages  []change
}

type state struct {
	seq    uint64
	layout *layout
}

// A series is the values of one name.
type series struct {
	changes []change
	parsed  *captured.Value // of the change that was last asked for
	index   int
}

type change struct {
	seq  uint64
	text []byte
}

// parse reads the lines of package readout. A crash may have cut the last one short.
func parse(text []byte, request readout.Request) (*reading, error) {
	r := &reading{request: request, parts: map[uint64]*part{}, channels: map[uint64]event{}}
	var fields [][]byte
	count := 0
	for line := range bytes.Lines(text) {
		line, whole := bytes.CutSuffix(line, []byte("\n"))
		count++
		if !whole {
			break
		}
		fields = slices.AppendSeq(fields[:0], bytes.SplitSeq(line, []byte("\t")))
		if len(fields[0]) != 1 || !r.add(line[0], fields[1:]) {
			return nil, fmt.Errorf("line %d of the values is damaged", count)
		}
	}
	return r, nil
}

// add reports whether the line is sound.
func (r *reading) add(letter byte, fields [][]byte) bool {
	sound := true
	number := func() uint64 {
		if len(fields) == 0 {
			sound = false
			return 0
		}
		n, err := strconv.ParseUint(string(fields[0]), 10, 64)
		fields, sound = fields[1:], sound && err == nil
		return n
	}
	switch letter {
	case readout.NamesLine:
		return number() == uint64(len(r.layouts)) && sound && len(fields) == 1 && r.addLayout(string(fields[0]))
	case readout.StateLine:
		p, seq, names := r.partOf(number()), number(), number()
		return sound && names < uint64(len(r.layouts)) && p.addState(seq, r.layouts[names], fields)
	case readout.MessageLine:
		p, seq := r.partOf(number()), number()
		if !sound || len(fields) != 1 {
			return false
		}
		// A message with references is written a little later than one without.
		p.messages = slices.Insert(p.messages, after(p.messages, seq), change{seq, fields[0]})
	case readout.ChannelLine:
		channel := number()
		r.channels[channel] = event{number(), number()}
	case readout.FullLine:
		r.full = true
	default:
		return false
	}
	return sound
}

func (r *reading) partOf(goroutine uint64) *part {
	if r.parts[goroutine] == nil {
		r.parts[goroutine] = new(part)
	}
	return r.parts[goroutine]
}

func (r *reading) addLayout(words string) bool {
	l := new(layout)
	for word := range strings.FieldsSeq(words) {
		name, shared := strings.CutPrefix(word, "&")
		l.names = append(l.names, name)
		if shared {
			l.shared = append(l.shared, name)
		}
		if r.request.Reads(name) {
			l.written = append(l.written, name)
		}
	}
	r.layouts = append(r.layouts, l)
	return true
}

// addState may be called again for an event, and then the later state counts.
func (p *part) addState(seq uint64, l *layout, values [][]byte) bool {
	if len(values) != len(l.written) || len(p.states) > 0 && seq < p.states[len(p.states)-1].seq {
		return false
	}
	p.states = append(p.states, state{seq, l})
	for i, name := range l.written {
		s := p.variables[name]
		if len(values[i]) == 0 {
			if s == nil {
				return false
			}
			continue
		}
		if s == nil {
			s = new(series)
			if p.variables == nil {
				p.variables = map[string]*series{}
			}
			p.variables[name] = s
		}
		s.changes = append(s.changes, change{seq, values[i]})
	}
	return true
}

// after returns the index of the first change that is later than seq.
func after(changes []change, seq uint64) int {
	return sort.Search(len(changes), func(i int) bool { return changes[i].seq > seq })
}

// findObjects gives the replay's channels the identities that they have in the recording.
func (r *reading) findObjects(p *history.Process) error {
	numbers, last := map[event]uint64{}, map[uint64]uint64{}
	for _, e := range r.channels {
		numbers[e], last[e.goroutine] = 0, max(last[e.goroutine], e.seq)
	}
	for goroutine, seq := range last {
		cursor := p.Trace.Cursor(goroutine)
		for record := cursor.Next(); record != nil && record.Seq <= seq; record = cursor.Next() {
			if _, wanted := numbers[event{goroutine, record.Seq}]; wanted && record.Kind.IsEvent() {
				numbers[event{goroutine, record.Seq}] = record.Object
			}
		}
		if err := cursor.Err(); err != nil {
			return err
		}
	}
	r.objects = map[uint64]history.Object{}
	for channel, e := range r.channels {
		r.objects[channel] = p.ObjectNumbered(numbers[e])
	}
	return nil
}

func (r *reading) unreadValue() *captured.Value {
	return &captured.Value{Kind: captured.Unread, Text: cmp.Or(r.unread, "the replay did not read it")}
}

// state returns what g shows at an event, or else a value that says why that is not known, or neither.
func (r *reading) state(g *history.Goroutine, seq uint64) (*state, *captured.Value) {
	var states []state
	if p := r.parts[g.Number()]; p != nil {
		states = p.states
	}
	switch i := sort.Search(len(states), func(i int) bool { return states[i].seq > seq }); {
	case i > 0 && states[i-1].seq == seq:
		return &states[i-1], nil
	case i == len(states) && r.unread != "" && seq > 0:
		return nil, r.unreadValue()
	}
	return nil, nil
}

func (r *reading) variable(g *history.Goroutine, seq uint64, name string) *captured.Value {
	s := r.parts[g.Number()].variables[name]
	if s == nil {
		return r.unreadValue()
	}
	if i := after(s.changes, seq) - 1; s.parsed == nil || s.index != i {
		s.parsed, s.index = r.value(s.changes[i].text), i
	}
	return s.parsed
}

func (r *reading) message(g *history.Goroutine, seq uint64) *captured.Value {
	if p := r.parts[g.Number()]; p != nil {
		if i := after(p.messages, seq) - 1; i >= 0 && p.messages[i].seq == seq {
			return r.value(p.messages[i].text)
		}
	}
	return r.unreadValue()
}

func (r *reading) value(text []byte) *captured.Value {
	if !json.Valid(text) { // which also bounds its depth
		return &captured.Value{Kind: captured.Unread, Text: "the kept value is damaged"}
	}
	v, err := captured.Parse(text, func(number uint64) history.Object { return r.objects[number] })
	if err != nil {
		return &captured.Value{Kind: captured.Unread, Text: "the kept value is damaged"}
	}
	return v
}
