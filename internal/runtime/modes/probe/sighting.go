package probe

import (
	"strconv"
	"strings"
)

// A Sighting is what the probe writes to its file.
type Sighting struct {
	PID    int
	Asleep bool   // nothing can ever wake a goroutine
	Dump   string // of all goroutines but the probe's
	Native string // the same, as Go would print it without ddgen
}

func (s Sighting) String() string {
	return strconv.Itoa(s.PID) + " " + strconv.FormatBool(s.Asleep) + "\n" + s.Dump + "\x00" + s.Native
}

// ParseSighting reads the probe's file. Of other text it makes a sighting of no process.
func ParseSighting(text string) Sighting {
	heading, dumps, _ := strings.Cut(text, "\n")
	dump, native, _ := strings.Cut(dumps, "\x00")
	number, asleep, _ := strings.Cut(heading, " ")
	pid, _ := strconv.Atoi(number)
	return Sighting{PID: pid, Asleep: asleep == "true", Dump: dump, Native: native}
}
