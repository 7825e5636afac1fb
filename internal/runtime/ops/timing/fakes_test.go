package timing

import (
	"log"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/runtime/recorder"
	"github.com/ddgen/ddgen/logging/trace"
	"github.com/ddgen/ddgen/replay"
)

// tracePath is the one trace of all the tests, from which a fakeReplay gets its script.
var tracePath string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "timing")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	tracePath = filepath.Join(dir, "test.trace")
	file, err := os.Create(tracePath)
	if err != nil {
		log.Panic(err)
	}
	output, err := recorder.Create(file, []string{"arg=test"}, func(err error) { log.Panic(err) })
	if err != nil {
		log.Panic(err)
	}
	goroutine.RecordTo(output)
	gate.BeginMain()
	m.Run()
}

// A fakeClock stands still until it is advanced.
type fakeClock struct {
	mutex  sync.Mutex
	now    time.Time
	alarms []setAlarm
	onSet  func() // is started by the next Set
}

type setAlarm struct {
	alarm *gate.Alarm
	when  time.Time
}

func (c *fakeClock) Now() time.Time {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.now
}

func (c *fakeClock) Set(alarm *gate.Alarm, when time.Time) {
	c.Clear(alarm)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.alarms = append(c.alarms, setAlarm{alarm, when})
	slices.SortStableFunc(c.alarms, func(a, b setAlarm) int { return a.when.Compare(b.when) })
	if c.onSet != nil {
		go c.onSet()
		c.onSet = nil
	}
}

func (c *fakeClock) Clear(alarm *gate.Alarm) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.alarms = slices.DeleteFunc(c.alarms, func(a setAlarm) bool { return a.alarm == alarm })
}

// advance moves the time on, and then rings the alarms that are due.
func (c *fakeClock) advance(d time.Duration) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.now = c.now.Add(d)
	for len(c.alarms) > 0 && !c.alarms[0].when.After(c.now) {
		due := c.alarms[0].alarm
		c.alarms = c.alarms[1:]
		c.mutex.Unlock()
		due.Ringer.Ring()
		c.mutex.Lock()
	}
}

// A fakeReplay has one goroutine repeat the events of an earlier one, and lets all others pass.
type fakeReplay struct {
	gate.Recording // timing calls none of the other methods
	t              *testing.T
	script         *replay.Script
	follower       atomic.Uint64 // its number
	events         []trace.Record
}

func newFakeReplay(t *testing.T, events []trace.Record) *fakeReplay {
	file, err := trace.Open(tracePath)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	script, err := replay.NewScript(file)
	if err != nil {
		t.Fatal(err)
	}
	return &fakeReplay{t: t, script: script, events: events}
}

// follow makes the caller the goroutine that repeats the events.
func (r *fakeReplay) follow() { r.follower.Store(gate.Identified().Number) }

func (r *fakeReplay) Before(g *goroutine.G, _ site.Text, options []gate.Option) gate.Decision {
	if g.Number != r.follower.Load() || len(r.events) == 0 {
		return gate.Decision{}
	}
	next := &r.events[0]
	r.events = r.events[1:]
	index := slices.IndexFunc(options, func(o gate.Option) bool { return o.Kind == next.Kind })
	if index < 0 {
		r.t.Errorf("it offers %v where the recording has %v", options, next.Kind)
		return gate.Decision{}
	}
	return gate.Decision{Record: next, Index: index}
}

func (r *fakeReplay) Identify(gate.Origin) uint64               { return 0 }
func (r *fakeReplay) After(*goroutine.G)                        {}
func (r *fakeReplay) Script() *replay.Script                    { return r.script }
func (r *fakeReplay) Expire(uint64, time.Duration, gate.Ringer) {}
