package readout

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/captured"
	"github.com/ddgen/ddgen/internal/base/valuefile"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/logging/trace"
)

// contents are the lines of a file, as package valuefile describes them. Values are parsed
// when they are asked for, and those at cuts stay in the file until then.
type contents struct {
	request    valuefile.Request
	start      int64 // of the line after the heading
	size       int64 // up to the end of the last whole line
	full       bool
	layouts    []*layout
	goroutines map[uint64]*timeline       // by number
	cuts       map[uint64]cut             // by snapshot
	channels   channels                   // of the latest replay
	objects    map[valuefile.Event]uint64 // the recording's number for the object of each event that names a channel
}

// channels has an event of each channel, by the number that one replay gave it.
type channels map[uint64]valuefile.Event

// A cut is where a snapshot's line lies.
type cut struct {
	offset, size int64
	missed       bool
	channels     channels
}

// A layout is the variables of a site.
type layout struct{ names, shared, written []string }

// A timeline is what was read of one goroutine. Each list is in the order of events.
type timeline struct {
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

func parse(file io.Reader, heading string) (*contents, error) {
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 1<<16), math.MaxInt)
	lines.Split(func(data []byte, _ bool) (int, []byte, error) { // a crash may have cut the last line short
		if end := bytes.IndexByte(data, '\n'); end >= 0 {
			return end + 1, data[:end], nil
		}
		return 0, nil, nil
	})
	lines.Scan()
	request, ours := strings.CutPrefix(lines.Text(), heading)
	if !ours {
		return nil, errors.New("the values are of another recording")
	}
	c := &contents{
		request: valuefile.ParseRequest(request), size: int64(len(lines.Bytes())) + 1,
		goroutines: map[uint64]*timeline{}, cuts: map[uint64]cut{}, channels: channels{}, objects: map[valuefile.Event]uint64{},
	}
	c.start = c.size
	var fields [][]byte
	for count := 1; lines.Scan(); count++ {
		line := lines.Bytes()
		fields = fields[:0]
		for rest, more := line, true; more; { // bytes.SplitSeq would allocate for each line
			var field []byte
			field, rest, more = bytes.Cut(rest, []byte("\t"))
			fields = append(fields, field)
		}
		if !c.add(line, fields) {
			return nil, fmt.Errorf("line %d of the values is damaged", count)
		}
		c.size += int64(len(line)) + 1
	}
	return c, lines.Err()
}

// add reports whether a line is sound. It keeps none of the line's memory.
func (c *contents) add(line []byte, fields [][]byte) bool {
	here := cut{offset: c.size, size: int64(len(line)), channels: c.channels}
	if len(fields[0]) != 1 {
		return c.addLegacyCut(line, here)
	}
	fields, sound := fields[1:], true
	number := func() uint64 {
		if len(fields) == 0 {
			sound = false
			return 0
		}
		n, err := strconv.ParseUint(string(fields[0]), 10, 64)
		fields, sound = fields[1:], sound && err == nil
		return n
	}
	switch line[0] {
	case valuefile.LayoutLine:
		index := number()
		if index == 0 { // another replay begins
			c.layouts, c.channels = nil, channels{}
		}
		if index != uint64(len(c.layouts)) || len(fields) != 1 {
			return false
		}
		c.addLayout(string(fields[0]))
	case valuefile.StateLine:
		t, seq, index := c.timelineOf(number()), number(), number()
		return sound && index < uint64(len(c.layouts)) && t.addState(seq, c.layouts[index], fields)
	case valuefile.MessageLine:
		t, seq := c.timelineOf(number()), number()
		if len(fields) != 1 {
			return false
		}
		// A message with references is written a little later than one without.
		t.messages = slices.Insert(t.messages, after(t.messages, seq), change{seq, bytes.Clone(fields[0])})
	case valuefile.CutLine, valuefile.MissedLine:
		here.missed = line[0] == valuefile.MissedLine
		c.cuts[number()] = here
	case valuefile.ChannelLine:
		channel, event := number(), valuefile.Event{Goroutine: number(), Seq: number()}
		c.channels[channel], c.objects[event] = event, 0
	case valuefile.FullLine:
		c.full = true
	default:
		return false
	}
	return sound
}

// parseCut returns the values in the line of a cut, by their keys.
func parseCut(line []byte) map[string]json.RawMessage {
	if legacy, ok := parseLegacyCut(line); ok {
		return legacy.values()
	}
	values, fields := map[string]json.RawMessage{}, bytes.Split(line, []byte("\t"))
	for i := 2; i+1 < len(fields); i += 2 {
		values[string(fields[i])] = fields[i+1]
	}
	return values
}

func (c *contents) timelineOf(goroutine uint64) *timeline {
	if c.goroutines[goroutine] == nil {
		c.goroutines[goroutine] = &timeline{variables: map[string]*series{}}
	}
	return c.goroutines[goroutine]
}

func (c *contents) addLayout(words string) {
	l := new(layout)
	for word := range strings.FieldsSeq(words) {
		name, shared := strings.CutPrefix(word, "&")
		l.names = append(l.names, name)
		if shared {
			l.shared = append(l.shared, name)
		}
		if c.request.Reads(name) {
			l.written = append(l.written, name)
		}
	}
	c.layouts = append(c.layouts, l)
}

// addState may be called again for an event, and then the later state counts.
func (t *timeline) addState(seq uint64, l *layout, values [][]byte) bool {
	if len(values) != len(l.written) || len(t.states) > 0 && seq < t.states[len(t.states)-1].seq {
		return false
	}
	t.states = append(t.states, state{seq, l})
	for i, name := range l.written {
		s := t.variables[name]
		switch {
		case len(values[i]) == 0 && s == nil:
			return false
		case len(values[i]) == 0:
			continue
		case s == nil:
			s = new(series)
			t.variables[name] = s
		}
		s.changes = append(s.changes, change{seq, bytes.Clone(values[i])})
	}
	return true
}

// after returns the index of the first change that is later than seq.
func after(changes []change, seq uint64) int {
	return sort.Search(len(changes), func(i int) bool { return changes[i].seq > seq })
}

// findObjects fills in objects from the recording.
func (c *contents) findObjects(recording *trace.File) error {
	last := map[uint64]uint64{}
	for event := range c.objects {
		last[event.Goroutine] = max(last[event.Goroutine], event.Seq)
	}
	delete(last, 0) // see addLegacyCut
	for goroutine, seq := range last {
		cursor := recording.Cursor(goroutine)
		for r := cursor.Next(); r != nil && r.Seq <= seq; r = cursor.Next() {
			event := valuefile.Event{Goroutine: goroutine, Seq: r.Seq}
			if _, wanted := c.objects[event]; wanted && r.Kind.IsEvent() {
				c.objects[event] = r.Object
			}
		}
		if err := cursor.Err(); err != nil {
			return err
		}
	}
	return nil
}

// parseValue reads a value that was written by a replay with these channels. It returns nil for no text.
func (c *cache) parseValue(text []byte, of channels) (*captured.Value, error) {
	var channel func(uint64) history.Object
	if len(of) > 0 { // the closure escapes, and most values have no use for it
		channel = func(number uint64) history.Object { return c.process.ObjectNumbered(c.objects[of[number]]) }
	}
	v, err := captured.Parse(text, channel)
	if err != nil {
		return nil, errors.New("the kept value is damaged")
	}
	return v, nil
}
