package algorithm

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// pipeline has main start the goroutines 2 to 5. Each passes a message to the
// next on a channel of its own, and 4 leaves two more in the last one's buffer.
// That is 5 goroutines, 4 edges of the tree, 3 channels and 6 links.
func pipeline() *model {
	m := newModel(0, 0, 4)
	for range 4 {
		m.spawn(1)
	}
	for c := uint64(1); c <= 3; c++ {
		m.pass(c+1, c, c+2)
	}
	m.send(4, 3)
	m.send(4, 3)
	return m
}

func inTransit(r Result) map[Process]Span {
	occupied := maps.Clone(r.Channels)
	maps.DeleteFunc(occupied, func(_ Process, s Span) bool { return s.Count == 0 })
	return occupied
}

func TestControlMessagesOnAPipeline(t *testing.T) {
	for name, want := range map[string]map[Kind]int{
		// §3.1.1: a marker each way on each of the 10 edges.
		"chandy-lamport": {Marker: 20, Report: 7},
		// §3.1.2: none goes back on the 7 edges that win a process, and the other 6 markers are acknowledged.
		"spezialetti-kearns": {Marker: 13, Ack: 6, Report: 7},
		// §3.1.3: O(N+U), and every link has been used.
		"venkatesan": {Initiate: 4, Marker: 6, Ack: 6, Report: 4},
		// §3.1.4: O(N).
		"li": {Marker: 4, Report: 4},
		// §3.1.5: no marker, and nobody here turns red by a message.
		"lai-yang": {Sweep: 4, Report: 4},
		// §3.2: nothing but reports.
		"morgan": {Report: 7},
		// §4, with a breakpoint that does not hold.
		"tree": {Marker: 4, Report: 4, Restart: 4},
	} {
		result := pipeline().take(name, goroutine(1))
		if !maps.Equal(result.Control, want) {
			t.Errorf("%s sent %v, want %v", name, result.Control, want)
		}
		if want := (map[Process]Span{channel(3): {First: 1, Count: 2}}); !maps.Equal(inTransit(result), want) || len(result.Goroutines) != 5 {
			t.Errorf("%s found %v and %v, want 5 goroutines and %v", name, result.Goroutines, result.Channels, want)
		}
	}
}

func TestTwoRegionsMerge(t *testing.T) {
	result := pipeline().take("spezialetti-kearns", goroutine(2), goroutine(5))
	if result.Regions != 2 || result.Control[Exchange] != 2 || result.Control[Report] != 6 {
		t.Errorf("%d regions sent %v, want 2 that exchange once each way, and a report from each of the other 6 processes", result.Regions, result.Control)
	}
	if len(result.Goroutines) != 5 || result.Channels[channel(3)].Count != 2 {
		t.Errorf("the first initiator has %v and %v, which is not all of the other's region", result.Goroutines, result.Channels)
	}
}

func TestVenkatesanSkipsIdleChannels(t *testing.T) {
	m := pipeline()
	m.take("venkatesan", goroutine(1))
	m.pass(2, 1, 3)
	result := m.take("venkatesan", goroutine(1))
	if result.Control[Marker] != 2 || !slices.Equal(m.marked, []Process{channel(1)}) {
		t.Errorf("%d markers reached %v, want one from each user of channel 1", result.Control[Marker], m.marked)
	}
	if got := result.Channels[channel(3)]; got != (Span{1, 2}) {
		t.Errorf("the idle channel has %v, want its two messages carried forward", got)
	}
}

func TestLiAndLaiYangAskNoChannel(t *testing.T) {
	for _, name := range []string{"li", "lai-yang"} {
		m := pipeline()
		m.take(name, goroutine(1))
		m.receive(5, 3)
		if result := m.take(name, goroutine(1)); len(m.marked) > 0 || result.Channels[channel(3)] != (Span{2, 1}) {
			t.Errorf("%s marked %v and found %v, want no channel marked and the last message left", name, m.marked, result.Channels)
		}
	}
}

// spreading is a model in which the initiator sends a message as soon as it is red.
type spreading struct{ *model }

func (s spreading) Record(g Process) {
	s.model.Record(g)
	if g == goroutine(2) {
		s.pass(2, 1, 3)
	}
}

func TestLaiYangSweepsOnlyTheWhite(t *testing.T) {
	m := pipeline()
	m.color++
	result := Take("lai-yang", spreading{m}, []Process{goroutine(2)})
	if want := (map[Kind]int{Sweep: 3, Report: 4}); !maps.Equal(result.Control, want) {
		t.Errorf("it sent %v, want %v: goroutine 3 turned red by a message", result.Control, want)
	}
}

func TestTreeHaltsAndRestarts(t *testing.T) {
	m := pipeline()
	frozen := func() (count int) {
		for _, g := range m.goroutines[1:] {
			if g.frozen {
				count++
			}
		}
		return count
	}
	whileHalted := 0
	m.halts, m.whileHalt = true, func() { whileHalted = frozen() }
	result := m.take("tree", goroutine(3))
	if want := (map[Kind]int{Marker: 4, Report: 4, Halt: 4, Restart: 4}); !maps.Equal(result.Control, want) {
		t.Errorf("it sent %v, want %v", result.Control, want)
	}
	if whileHalted != 5 || frozen() != 0 {
		t.Errorf("%d goroutines were frozen at the halt and %d after it, want 5 and 0", whileHalted, frozen())
	}
}

// verify holds a result against what the model really did.
func (m *model) verify(result Result) error {
	var white []Process
	for number, g := range m.goroutines {
		if g != nil && g.born < m.color {
			white = append(white, goroutine(uint64(number)))
			if g.color != m.color || g.frozen {
				return fmt.Errorf("goroutine %d is left white or frozen", number)
			}
		}
	}
	if got := slices.SortedFunc(slices.Values(result.Goroutines), func(a, b Process) int { return int(a.Number) - int(b.Number) }); !slices.Equal(got, white) {
		return fmt.Errorf("it has the goroutines %v, want %v", got, white)
	}
	crossing := map[Process]Span{}
	for _, message := range m.messages {
		sent, received := message.sent < m.color, message.received != 0 && message.received < m.color
		if received && !sent {
			return fmt.Errorf("the cut is inconsistent: message %d of channel %d is received and not sent", message.place, message.channel)
		} else if span, any := crossing[channel(message.channel)]; sent && !received {
			if !any {
				span.First = message.place
			}
			crossing[channel(message.channel)] = Span{span.First, span.Count + 1}
		}
	}
	if !maps.Equal(inTransit(result), crossing) {
		return fmt.Errorf("it has %v in transit, want %v", inTransit(result), crossing)
	}
	return nil
}

func tryRandomSystem(name string, seed uint64, colorless bool) error {
	random := rand.New(rand.NewPCG(seed, 0))
	capacities := make([]uint64, 1+random.IntN(6))
	for i := range capacities {
		capacities[i] = random.Uint64N(4) * (seed % 3) // one system in three has no buffers
	}
	m := newModel(capacities...)
	for i := range 1 + random.Uint64N(6) {
		m.spawn(1 + random.Uint64N(i+1))
	}
	m.random, m.colorless, m.halts, m.whileHalt = random, colorless, seed%2 == 0, func() {}
	for round := range 5 {
		m.goOn(60)
		var initiators []Process
		for range 1 + random.IntN(3) {
			initiators = append(initiators, goroutine(1+random.Uint64N(uint64(len(m.goroutines)-1))))
		}
		if err := m.verify(m.take(name, initiators...)); err != nil {
			return fmt.Errorf("seed %d, snapshot %d: %w", seed, round+1, err)
		}
	}
	return nil
}

func TestRandomSystems(t *testing.T) {
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(300) {
				if err := tryRandomSystem(name, seed, false); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

// Morgan's time and the tree's freezing need no color on messages, so only the others can fail for its lack.
func TestBrokenColoringIsCaught(t *testing.T) {
	for _, name := range []string{"chandy-lamport", "spezialetti-kearns", "venkatesan", "li", "lai-yang"} {
		failures := 0
		for seed := range uint64(50) {
			if tryRandomSystem(name, seed, true) != nil {
				failures++
			}
		}
		if failures == 0 {
			t.Errorf("%s passes although color does not flow", name)
		}
	}
}
