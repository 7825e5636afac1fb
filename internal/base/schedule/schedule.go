// Package schedule is what the ddgen command and a program under its search tell each other.
package schedule

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/search"
)

// The files in the folder of a job.Search. The scheduler reads the first and writes the second.
const (
	ConfigFile  = "schedule.txt"
	JournalFile = "journal.txt"
)

// SiteKey returns the non-zero number by which a plan names a site in every build.
func SiteKey(s trace.Site) uint64 {
	id := s.ID()
	return wire.Mix(wire.MixString(wire.MixString(0, id.Package), id.Function), uint64(id.Ordinal)) | 1
}

// A Scope says at which operations a schedule may switch. Each includes those that follow it.
// At the others a goroutine just goes on, and ahead of those that stand where a switch may come.
type Scope int

// The scopes.
const (
	Everywhere Scope = iota // within libraries too
	AtCalls                 // also where the user's code calls a library, is woken in one, or has one start a goroutine
	InOwnCode               // at the operations in the user's code
	NumScopes
)

// IsLocal reports whether operations of that kind concern no other goroutine, so that no switch is needed before one.
func IsLocal(kind trace.Kind) bool {
	switch kind {
	case trace.Make, trace.Go, trace.End, trace.Now, trace.Random, trace.Input, trace.Context, trace.CondWake, trace.OnceDone, trace.Mark:
		return true
	}
	return false
}

// A Config is all that determines one controlled run.
type Config struct {
	search.Plan
	Target   string        // what is run, for a later search near this one
	Values   uint64        // the seed of the program's own random numbers
	Start    int64         // the wall time at which virtual time begins, in nanoseconds since 1970
	MaxDelay time.Duration // by which timers may get ahead of goroutines that can run, in all
	MaxSteps int
	// MaxSpin is how many steps in a row may change nothing. It also scales how long goroutines
	// may keep running before time is skipped for them, and how long they get to settle after the end.
	MaxSpin int
	// Unfair is how many steps longer than usual the first goroutine to starve may be kept waiting.
	Unfair   int
	Scope    Scope
	Fine     bool // switch after operations as well as before them
	Patient  bool // keep to real time while uninstrumented code may be at work
	Punctual bool // let no time pass once the program has come to its end, or only a little after tests
	// RealSockets leaves the connections within the program to the system.
	RealSockets bool
	// Race has the tool start the program's build with the race detector.
	Race bool
	// RealTime, if not 0, has the program read the real clock, and really wait for the timers that are due within so long of its start.
	RealTime time.Duration
	// Secrets take the place of fresh bytes from crypto/rand.
	Secrets []Secret
	// Suspects are the sites at which a failure's goroutines were held, for a later search near it.
	Suspects []uint64
}

// A Secret is what one read of crypto/rand returned.
type Secret struct {
	Key   uint64 // names the read in every schedule
	Bytes []byte
}

const configFormat = "ddgen schedule 1\ntarget %q\nvalues %d start %d delay %d steps %d spin %d fine %t patient %t punctual %t\n" +
	"strategy %d seed %d noise %g depth %d length %d hold %d until %d skip %d wait %d alone %t after %d window %d\n"

// String encodes the config.
func (c Config) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, configFormat, c.Target, c.Values, c.Start, c.MaxDelay, c.MaxSteps, c.MaxSpin, c.Fine, c.Patient, c.Punctual,
		c.Strategy, c.Seed, c.Noise, c.Depth, c.Length, c.Hold, c.Until, c.Skip, c.Wait, c.Alone, c.After, c.Window)
	if c.RealTime != 0 {
		fmt.Fprintf(&text, "real %d\n", c.RealTime)
	}
	if c.Scope != Everywhere {
		fmt.Fprintf(&text, "scope %d\n", c.Scope)
	}
	if c.Unfair != 0 {
		fmt.Fprintf(&text, "unfair %d\n", c.Unfair)
	}
	if c.RealSockets {
		text.WriteString("sockets real\n")
	}
	if c.Race {
		text.WriteString("build race\n")
	}
	if c.Faults != 0 {
		fmt.Fprintf(&text, "faults %d %g %d\n", c.Faults, c.FaultRate, c.LongestFault)
	}
	for _, secret := range c.Secrets {
		fmt.Fprintf(&text, "secret %d %x\n", secret.Key, secret.Bytes)
	}
	for _, list := range c.lists() {
		for _, number := range *list.numbers {
			fmt.Fprintf(&text, "%s %d\n", list.word, number)
		}
	}
	for _, choice := range c.Forced {
		fmt.Fprintf(&text, "force %d %d\n", choice.Point, choice.Value)
	}
	return text.String()
}

// A list is numbers of a config, which have a line each that begins with a word.
type list struct {
	word    string
	numbers *[]uint64
}

func (c *Config) lists() []list {
	return []list{{"suspect", &c.Suspects}, {"focus", &c.Focus}, {"revision", &c.Revisions}}
}

// ParseConfig is the inverse of [Config.String].
func ParseConfig(text string) (c Config, err error) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	reader := strings.NewReader(text)
	_, err = fmt.Fscanf(reader, configFormat, &c.Target, &c.Values, &c.Start, &c.MaxDelay, &c.MaxSteps, &c.MaxSpin, &c.Fine, &c.Patient, &c.Punctual,
		&c.Strategy, &c.Seed, &c.Noise, &c.Depth, &c.Length, &c.Hold, &c.Until, &c.Skip, &c.Wait, &c.Alone, &c.After, &c.Window)
	for err == nil && reader.Len() > 0 {
		switch word, _, _ := strings.Cut(text[len(text)-reader.Len():], " "); word {
		case "real":
			_, err = fmt.Fscanf(reader, "real %d\n", &c.RealTime)
		case "scope":
			_, err = fmt.Fscanf(reader, "scope %d\n", &c.Scope)
			c.Scope = min(max(c.Scope, Everywhere), InOwnCode)
		case "secret":
			var secret Secret
			_, err = fmt.Fscanf(reader, "secret %d %x\n", &secret.Key, &secret.Bytes)
			c.Secrets = append(c.Secrets, secret)
		case "unfair":
			_, err = fmt.Fscanf(reader, "unfair %d\n", &c.Unfair)
		case "sockets":
			_, err = fmt.Fscanf(reader, "sockets real\n")
			c.RealSockets = true
		case "build":
			_, err = fmt.Fscanf(reader, "build race\n")
			c.Race = true
		case "faults":
			_, err = fmt.Fscanf(reader, "faults %d %g %d\n", &c.Faults, &c.FaultRate, &c.LongestFault)
		case "suspect", "focus", "revision":
			var number uint64
			_, err = fmt.Fscanf(reader, word+" %d\n", &number)
			lists := c.lists()
			numbers := lists[slices.IndexFunc(lists, func(l list) bool { return l.word == word })].numbers
			*numbers = append(*numbers, number)
		default:
			var choice search.Choice
			_, err = fmt.Fscanf(reader, "force %d %d\n", &choice.Point, &choice.Value)
			c.Forced = append(c.Forced, choice)
		}
	}
	if err != nil {
		return c, fmt.Errorf("not a schedule that this ddgen can read: %w", err)
	}
	return c, nil
}
