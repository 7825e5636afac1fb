package schedule

import (
	"strconv"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay/search"
)

// A journal has a line for each thing that the scheduler notes, written at
// once, since the program may die at any step. A line is a Mark and numbers.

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
			bytes, _ := strconv.Unquote(rest[max(0, strings.IndexByte(rest, '"')):])
			j.Secrets = append(j.Secrets, Secret{next(), []byte(bytes)})
		case Endless:
			for len(numbers) > 0 {
				j.Endless = append(j.Endless, party())
			}
		}
	}
	return j
}

// JournalLine returns the line that notes the secret. It needs no [Writer], so any goroutine may make it.
func (s Secret) JournalLine() []byte {
	line := strconv.AppendUint([]byte{byte(ReadSecret), ' '}, s.Key, 10)
	return append(strconv.AppendQuote(append(line, ' '), string(s.Bytes)), '\n')
}

// A Writer writes a journal.
type Writer struct {
	Write func([]byte) // one line
	sites map[site.Text]uint64
	once  [256]bool
	line  []byte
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
	w.line = append(w.line[:0], byte(mark))
	for _, n := range numbers {
		w.line = strconv.AppendUint(append(w.line, ' '), n, 10)
	}
	w.line = append(w.line, '\n')
	w.Write(w.line)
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
