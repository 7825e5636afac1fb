package readout

import (
	"encoding/json"
	"maps"

	"github.com/ddgen/ddgen/internal/base/valuefile"
)

// notLegacy ends the heading of a file of cuts, so that the first release, which would lose their channels, takes the file for empty.
const notLegacy = " lines"

// A legacyCut is the line that the binaries of ddgen's first release write for a cut, and that its files of values hold.
// Their other lines are those of package valuefile.
type legacyCut struct {
	Number              uint64
	Missed              bool
	Goroutines, Transit map[string]json.RawMessage // with the keys of a cut's line
	Channels            channels                   // as the binary writes them
	Objects             map[uint64]uint64          // as that release kept them: the recording's number for each
}

func parseLegacyCut(line []byte) (l legacyCut, ok bool) {
	ok = len(line) > 0 && line[0] == '{' && json.Unmarshal(line, &l) == nil
	return l, ok
}

func (l legacyCut) values() map[string]json.RawMessage {
	values := map[string]json.RawMessage{}
	maps.Copy(values, l.Goroutines)
	maps.Copy(values, l.Transit)
	return values
}

// addLegacyCut reports whether the line, which lies here, is one.
func (c *contents) addLegacyCut(line []byte, here cut) bool {
	l, ok := parseLegacyCut(line)
	here.missed, here.channels = l.Missed, channels{}
	for number, event := range l.Channels {
		here.channels[number], c.objects[event] = event, 0
	}
	for number, object := range l.Objects {
		event := valuefile.Event{Seq: object} // no goroutine has the number 0, so no real event has this name
		here.channels[number], c.objects[event] = event, object
	}
	c.cuts[l.Number] = here
	return ok
}
