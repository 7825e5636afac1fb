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
}

func (s Sighting) String() string {
	return strconv.Itoa(s.PID) + " " + strconv.FormatBool(s.Asleep) + "\n" + s.Dump
}

// ParseSighting reads the probe's file. Of other text it makes a sighting of no process.
func ParseSighting(text string) Sighting {
	heading, dump, _ := strings.Cut(text, "\n")
	number, asleep, _ := strings.Cut(heading, " ")
	pid, _ := strconv.Atoi(number)
	return Sighting{PID: pid, Asleep: asleep == "true", Dump: dump}
}
