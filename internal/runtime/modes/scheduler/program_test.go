package scheduler

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/base/schedule"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/logging/trace"
)

// A program is a made-up process under the core, and its system. Each goroutine is a coroutine, and real time is a number.
type program struct {
	*core
	t        *testing.T
	tasks    []*task
	runnable []*task
	output   []string
	written  []byte
	ending   string // how it ended, or ""

	state      background
	goDetects  bool
	sockets    bool
	realTime   time.Duration
	outside    *task // waits in uninstrumented code until so much real time has passed
	outsideEnd time.Duration
}

func newProgram(t *testing.T, config schedule.Config) *program {
	if config.MaxSteps == 0 {
		config.MaxSteps = 100_000
	}
	if config.MaxSpin == 0 {
		config.MaxSpin = 1000
	}
	p := &program{t: t}
	p.core = newCore(config, p)
	return p
}

// run runs main to the end of the process, and returns what was printed and how it ended.
func (p *program) run(main func(g *task)) string {
	p.start(func(g *task) {
		main(g)
		g.do(trace.Quit)
		p.ending = "quit"
	})
	for p.ending == "" {
		p.rest()
		if p.ending == "" {
			p.decide()
		}
	}
	return strings.Join(append(p.output, p.ending), " ")
}

// rest runs the goroutines until each is at the gate or blocked, last first, as Go may.
func (p *program) rest() {
	for len(p.runnable) > 0 {
		g := p.runnable[len(p.runnable)-1]
		p.runnable = p.runnable[:len(p.runnable)-1]
		g.resume()
	}
}

func (p *program) noted() schedule.Journal { return schedule.ParseJournal(string(p.written)) }

// marks returns the marks of the journal but for those that only decisions and time leave.
func (p *program) marks() string {
	var marks []byte
	for mark := range p.noted().Marks {
		if !slices.Contains([]schedule.Mark{schedule.Began, schedule.NamedSite, schedule.Reached, schedule.Switched}, mark) {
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

func (p *program) await(limit time.Duration) (time.Duration, bool) {
	if left := p.outsideEnd - p.realTime; p.outside != nil && (limit < 0 || left <= limit) {
		p.outside.wake()
		p.realTime, p.outside, p.state = p.outsideEnd, nil, quiet
		p.rest()
		return left, true
	}
	if limit < 0 {
		p.ending = "waits for ever"
	}
	p.realTime += max(limit, 0)
	return limit, false
}

func (p *program) background() background   { return p.state }
func (p *program) sleep(d time.Duration)    { p.realTime += d }
func (p *program) elapsed() time.Duration   { return p.realTime }
func (p *program) wake(g *scheduled)        { p.tasks[g.number-1].wake() }
func (p *program) awaitsSockets() bool      { return p.sockets }
func (p *program) hasChild() bool           { return false }
func (p *program) goDetectsDeadlock() bool  { return p.goDetects }
func (p *program) fire(alarm *gate.Alarm)   { alarm.Ringer.Ring() }
func (p *program) writeJournal(line []byte) { p.written = append(p.written, line...) }
func (p *program) deadlock()                { p.ending = "deadlock" }
func (p *program) exit()                    { p.ending = "abandoned" }

func at(name string) site.Text { return site.Site{Package: "app", Function: name}.Encode() }
