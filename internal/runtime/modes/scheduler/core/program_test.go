package core_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/modes/scheduler/core"
	"github.com/ddgen/ddgen/logging/trace"
)

// A program is a made-up process under the core, and its [core.System]. Each goroutine is a coroutine, and real time is a number.
type program struct {
	*core.Scheduler
	t          *testing.T
	goroutines []*task
	runnable   []*task
	output     []string
	journal    []byte
	end        string // how it ended, or ""

	background core.Background
	goDetects  bool
	elapsed    time.Duration
	outside    *task // waits in uninstrumented code until so much real time has passed
	outsideEnd time.Duration
}

func newProgram(t *testing.T, order schedule.Order) *program {
	if order.MaxSteps == 0 {
		order.MaxSteps = 100_000
	}
	if order.MaxSpin == 0 {
		order.MaxSpin = 1000
	}
	p := &program{t: t}
	p.Scheduler = core.New(order, p)
	return p
}

// run runs main to the end of the process, and returns what was printed and how it ended.
func (p *program) run(main func(g *task)) string {
	p.start(func(g *task) {
		main(g)
		g.do(trace.Quit)
		p.end = "quit"
	})
	for p.end == "" {
		p.rest()
		if p.end == "" {
			p.Decide()
		}
	}
	return strings.Join(append(p.output, p.end), " ")
}

// rest runs the goroutines until each is at the gate or blocked, last first, as Go may.
func (p *program) rest() {
	for len(p.runnable) > 0 {
		g := p.runnable[len(p.runnable)-1]
		p.runnable = p.runnable[:len(p.runnable)-1]
		g.resume()
	}
}

func (p *program) noted() schedule.Journal { return schedule.ParseJournal(string(p.journal)) }

// marks returns the marks of the journal but for those that only decisions and time leave.
func (p *program) marks() string {
	var marks []byte
	for mark := range p.noted().Marks {
		if !slices.Contains([]schedule.Mark{schedule.Began, schedule.Named, schedule.Reached, schedule.Switched}, mark) {
			marks = append(marks, byte(mark))
		}
	}
	slices.Sort(marks)
	return string(marks)
}

func marks(all ...schedule.Mark) string {
	slices.Sort(all)
	return string(all)
}

func (p *program) Await(limit time.Duration) (time.Duration, bool) {
	if left := p.outsideEnd - p.elapsed; p.outside != nil && (limit < 0 || left <= limit) {
		p.outside.Unpark()
		p.elapsed, p.outside, p.background = p.outsideEnd, nil, core.Quiet
		p.rest()
		return left, true
	}
	if limit < 0 {
		p.end = "waits for ever"
	}
	p.elapsed += max(limit, 0)
	return limit, false
}

func (p *program) Background() core.Background { return p.background }
func (p *program) Sleep(d time.Duration)       { p.elapsed += d }
func (p *program) Elapsed() time.Duration      { return p.elapsed }
func (p *program) Goroutines() int             { return len(p.goroutines) }
func (p *program) HasChild() bool              { return false }
func (p *program) GoDetectsDeadlock() bool     { return p.goDetects }
func (p *program) Ring(alarm *gate.Alarm)      { alarm.Ringer.Ring() }
func (p *program) WriteJournal(line []byte)    { p.journal = append(p.journal, line...) }
func (p *program) Deadlock()                   { p.end = "deadlock" }
func (p *program) Exit()                       { p.end = "abandoned" }

func at(name string) site.Text { return site.Site{Package: "app", Function: name}.Encode() }
