package readout

import (
	"encoding/json"
	"maps"
)

// A legacyCut is the line that the binaries of ddgen's first release write for a cut.
// Their other lines are those of package valuefile.
type legacyCut struct {
	Number              uint64
	Missed              bool
	Goroutines, Transit map[string]json.RawMessage // with the keys of a cut's line
	Channels            channels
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
	c.cuts[l.Number] = here
	return ok
}
