package schedule

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/base/netfault"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/search"
)

// A journal has a line for each thing that the scheduler notes, written at
// once, since the program may die at any step. A line is a Mark, numbers, and texts in quotes.

// A Mark says what a journal's line is.
type Mark byte

// The marks.
const (
	Began            Mark = 'B'
	NamedSite        Mark = 'N' // the text of the next site, from 1 on
	Switched         Mark = 'S' // point, value, and a party each for who was passed over and who ran
	Drew             Mark = 'D' // point, value, and a party
	Delayed          Mark = 'L' // nanoseconds by which a timer got ahead of a goroutine that could run
	Skipped          Mark = 'J' // nanoseconds that were skipped because goroutines kept running, perhaps to wait for that time
	SkippedEarly     Mark = 'H' // time was skipped, or the end declared, while uninstrumented code may have been at work
	Reached          Mark = 'V' // nanoseconds of virtual time, whenever that has doubled before the program's end
	OmittedWait      Mark = 'X' // a wait was left out, because it went beyond the config's RealTime
	OmittedChildWait Mark = 'W' // the program had a child then, which that wait may have been for
	ReadSecret       Mark = 'C' // a Secret: its key, and its bytes in quotes
	Overtime         Mark = 'O' // time passed after the program had come to its end
	Endless          Mark = 'E' // a party for each goroutine or timer that kept going after that end
	Unsettled        Mark = 'R' // others were still at work after that end, and might have settled later
	Uncontrolled     Mark = 'U' // a goroutine ran or waited outside the scheduler's control
	Struck           Mark = 'F' // point, value, and the goroutine and the seq of the event that a fault struck
	FixedPort        Mark = 'I' // the program has listened at a port of its own choosing
	Dialed           Mark = 'Q' // the address to which it has made a real connection
	Panicked         Mark = 'Y' // a [Panic]: its goroutine, site, file and message
	NeedsSockets     Mark = 'M' // the end: the schedule must be run again with RealSockets
	Unhealed         Mark = 'Z' // a fault still held up a connection at one of the ends that follow
	Spun             Mark = 'P' // the end: goroutines kept running without effect
	TooLong          Mark = 'T' // the end: MaxSteps was reached
	Stuck            Mark = 'K' // the end: nothing can run, but uninstrumented code might yet change that
	Ticking          Mark = 'G' // the end: for long, nothing has run but libraries' own goroutines, by their timers
)

// A Party is a goroutine at a decision, or a timer if Goroutine is 0.
// A timer that a library has set comes to a decision with the site of the user's call.
type Party struct {
	Goroutine, Seq uint64
	Site           site.Text
}

// Location decodes the party's site, whose file has no folder.
func (p Party) Location() trace.Site {
	decoded, _ := p.Site.Decode()
	return trace.SiteOf(decoded)
}

// A Decision is a departure from the usual schedule.
type Decision struct {
	search.Choice
	Passed Party // who would have run; zero for a draw
	Ran    Party
	Draw   bool
	// Fault, if not 0, struck the event of Ran, whose site only the trace has. That counts as a draw.
	Fault netfault.Fault
}

// A Panic is one that began with the user's code on its stack. It may have been recovered.
type Panic struct {
	Goroutine uint64
	Site      trace.Site // the user's innermost line
	Message   string
}

// A Journal is what a scheduler noted.
type Journal struct {
	Marks     map[Mark]bool
	Decisions []Decision
	Delay     time.Duration
	Skipped   time.Duration
	Reached   time.Duration
	Endless   []Party
	Secrets   []Secret
	Peers     []string // the addresses of real connections, each once
	Panics    []Panic
}

// ParseJournal passes over a last line that was cut short.
func ParseJournal(text string) Journal {
	j := Journal{Marks: map[Mark]bool{}}
	sites := []site.Text{""}
	var numbers []uint64
	next := func() (n uint64) {
		if len(numbers) > 0 {
			n, numbers = numbers[0], numbers[1:]
		}
		return n
	}
	party := func() Party { return Party{next(), next(), sites[min(next(), uint64(len(sites)-1))]} }
	for line := range strings.Lines(text) {
		if len(line) < 2 || line[len(line)-1] != '\n' {
			break
		}
		mark, rest := Mark(line[0]), line[1:len(line)-1]
		j.Marks[mark] = true
		if mark == NamedSite {
			name, _ := strconv.Unquote(rest)
			sites = append(sites, site.Text(name))
			continue
		}
		rest, texts := cutTexts(rest)
		numbers = nil
		for field := range strings.FieldsSeq(rest) {
			n, _ := strconv.ParseUint(field, 10, 64)
			numbers = append(numbers, n)
		}
		switch mark {
		case Switched:
			j.Decisions = append(j.Decisions, Decision{Choice: search.Choice{Point: next(), Value: next()}, Passed: party(), Ran: party()})
		case Drew:
			j.Decisions = append(j.Decisions, Decision{Choice: search.Choice{Point: next(), Value: next()}, Ran: party(), Draw: true})
		case Delayed:
			j.Delay += time.Duration(next())
		case Skipped:
			j.Skipped += time.Duration(next())
		case Reached:
			j.Reached = time.Duration(next())
		case ReadSecret:
			j.Secrets = append(j.Secrets, Secret{next(), []byte(texts[0])})
		case Struck:
			choice := search.Choice{Point: next(), Value: next()}
			j.Decisions = append(j.Decisions, Decision{Choice: choice, Ran: Party{Goroutine: next(), Seq: next()}, Draw: true, Fault: netfault.Fault(choice.Value)})
		case Dialed:
			if !slices.Contains(j.Peers, texts[0]) {
				j.Peers = append(j.Peers, texts[0])
			}
		case Panicked:
			at := Party{Site: site.Text(texts[0])}.Location()
			at.File = texts[1]
			j.Panics = append(j.Panics, Panic{next(), at, texts[2]})
		case Endless:
			for len(numbers) > 0 {
				j.Endless = append(j.Endless, party())
			}
		}
	}
	return j
}

// cutTexts parts a line's numbers from its texts. Those that it lacks are empty.
func cutTexts(line string) (numbers string, texts [3]string) {
	numbers, _, _ = strings.Cut(line, `"`)
	line = line[len(numbers):]
	for i := range texts {
		quoted, _ := strconv.QuotedPrefix(line)
		texts[i], _ = strconv.Unquote(quoted)
		line = strings.TrimPrefix(line[len(quoted):], " ")
	}
	return numbers, texts
}

// Line returns one that names no party. It needs no [Writer], so any goroutine may make it.
func Line(mark Mark, numbers []uint64, texts ...string) []byte {
	line := []byte{byte(mark)}
	for _, n := range numbers {
		line = strconv.AppendUint(append(line, ' '), n, 10)
	}
	for _, text := range texts {
		line = strconv.AppendQuote(append(line, ' '), text)
	}
	return append(line, '\n')
}

// A Writer writes a journal.
type Writer struct {
	Write func([]byte) // one line
	sites map[site.Text]uint64
	once  [256]bool
}

// Once notes a mark that has no numbers, unless it has been noted.
func (w *Writer) Once(mark Mark) {
	if !w.once[mark] {
		w.once[mark] = true
		w.Note(mark, nil)
	}
}

// Note writes a line.
func (w *Writer) Note(mark Mark, numbers []uint64, parties ...Party) {
	for _, p := range parties {
		numbers = append(numbers, p.Goroutine, p.Seq, w.number(p.Site))
	}
	w.Write(Line(mark, numbers))
}

func (w *Writer) number(text site.Text) uint64 {
	if w.sites == nil {
		w.sites = map[site.Text]uint64{"": 0}
	}
	if _, ok := w.sites[text]; !ok {
		w.sites[text] = uint64(len(w.sites))
		w.Write(append(strconv.AppendQuote([]byte{byte(NamedSite)}, string(text)), '\n'))
	}
	return w.sites[text]
}
