// Package schedule is what the ddgen command and a program under its search tell each other.
package schedule

import (
	"fmt"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/search"
)

// The files in the folder of a job.Search. The scheduler reads the first and writes the second.
const (
	OrderFile   = "schedule.txt"
	JournalFile = "journal.txt"
)

// SiteKey returns the non-zero number by which a plan names a site in every build.
func SiteKey(s trace.Site) uint64 {
	return wire.Mix(wire.MixString(wire.MixString(0, s.Package), s.Function), uint64(s.Ordinal)) | 1
}

// An Order is all that determines one controlled run.
type Order struct {
	search.Plan
	Target   string        // what is run, for a later search near this one
	Values   uint64        // the seed of the program's own random numbers
	Start    int64         // the wall time at which virtual time begins, in nanoseconds since 1970
	MaxDelay time.Duration // by which timers may get ahead of goroutines that can run, in all
	MaxSteps int
	// MaxSpin is how many steps in a row may change nothing. It also scales how long goroutines
	// may keep running before time is skipped for them, and how long they get to settle after the end.
	MaxSpin  int
	Fine     bool // switch after operations as well as before them
	Patient  bool // keep to real time while uninstrumented code may be at work
	Punctual bool // let no time pass once the program has come to its end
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

const orderFormat = "ddgen schedule 1\ntarget %q\nvalues %d start %d delay %d steps %d spin %d fine %t patient %t punctual %t\n" +
	"strategy %d seed %d noise %g depth %d length %d hold %d until %d skip %d wait %d alone %t after %d window %d\n"

// String encodes the order.
func (o Order) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, orderFormat, o.Target, o.Values, o.Start, o.MaxDelay, o.MaxSteps, o.MaxSpin, o.Fine, o.Patient, o.Punctual,
		o.Strategy, o.Seed, o.Noise, o.Depth, o.Length, o.Hold, o.Until, o.Skip, o.Wait, o.Alone, o.After, o.Window)
	if o.RealTime != 0 {
		fmt.Fprintf(&text, "real %d\n", o.RealTime)
	}
	for _, secret := range o.Secrets {
		fmt.Fprintf(&text, "secret %d %x\n", secret.Key, secret.Bytes)
	}
	for _, site := range o.Suspects {
		fmt.Fprintf(&text, "suspect %d\n", site)
	}
	for _, choice := range o.Forced {
		fmt.Fprintf(&text, "force %d %d\n", choice.Point, choice.Value)
	}
	return text.String()
}

// ParseOrder is the inverse of [Order.String].
func ParseOrder(text string) (o Order, err error) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	reader := strings.NewReader(text)
	_, err = fmt.Fscanf(reader, orderFormat, &o.Target, &o.Values, &o.Start, &o.MaxDelay, &o.MaxSteps, &o.MaxSpin, &o.Fine, &o.Patient, &o.Punctual,
		&o.Strategy, &o.Seed, &o.Noise, &o.Depth, &o.Length, &o.Hold, &o.Until, &o.Skip, &o.Wait, &o.Alone, &o.After, &o.Window)
	for err == nil && reader.Len() > 0 {
		switch word, _, _ := strings.Cut(text[len(text)-reader.Len():], " "); word {
		case "real":
			_, err = fmt.Fscanf(reader, "real %d\n", &o.RealTime)
		case "secret":
			var secret Secret
			_, err = fmt.Fscanf(reader, "secret %d %x\n", &secret.Key, &secret.Bytes)
			o.Secrets = append(o.Secrets, secret)
		case "suspect":
			var site uint64
			_, err = fmt.Fscanf(reader, "suspect %d\n", &site)
			o.Suspects = append(o.Suspects, site)
		default:
			var choice search.Choice
			_, err = fmt.Fscanf(reader, "force %d %d\n", &choice.Point, &choice.Value)
			o.Forced = append(o.Forced, choice)
		}
	}
	if err != nil {
		return o, fmt.Errorf("not a schedule that this ddgen can read: %w", err)
	}
	return o, nil
}
