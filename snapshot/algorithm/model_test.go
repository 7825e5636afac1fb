package algorithm

import (
	"math/rand/v2"
	"slices"
)

// A model is a [System] of made-up goroutines and channels. If it has a source of random
// numbers, it goes on between any two calls, and delivers control messages in any order.
type model struct {
	random     *rand.Rand
	goroutines []*modelGoroutine // by number, from 1
	channels   []*modelChannel   // likewise
	color      uint64
	agreed     bool
	colorless  bool // broken on purpose: color does not travel with the program's operations
	previous   map[Process]Span
	messages   []*modelMessage
	halts      bool // what the breakpoint says
	whileHalt  func()
	marked     []Process
}

type modelGoroutine struct {
	parent, born, color uint64
	frozen              bool
	now, cut            map[uint64]Link
}

type modelChannel struct {
	capacity, color uint64
	now, cut        Span
	buffer          []*modelMessage
}

// A modelMessage has the colors of its two events. received is 0 until it is.
type modelMessage struct{ channel, place, sent, received uint64 }

func newModel(capacities ...uint64) *model {
	m := &model{goroutines: []*modelGoroutine{nil}, channels: []*modelChannel{nil}, color: 1}
	for _, capacity := range capacities {
		m.channels = append(m.channels, &modelChannel{capacity: capacity, color: 1})
	}
	m.spawn(0)
	return m
}

func goroutine(number uint64) Process { return Process{Number: number} }
func channel(number uint64) Process   { return Process{number, true} }

func (m *model) spawn(parent uint64) uint64 {
	color := m.color
	if parent != 0 {
		color = m.touch(0, parent)
	}
	m.goroutines = append(m.goroutines, &modelGoroutine{parent: parent, born: color, color: color, now: map[uint64]Link{}})
	return uint64(len(m.goroutines) - 1)
}

func (m *model) turn(number, color uint64) {
	if g := m.goroutines[number]; color > g.color {
		g.color, g.cut, g.now = color, g.now, map[uint64]Link{}
		for c := range g.cut {
			g.now[c] = Link{Channel: channel(c)}
		}
	}
}

func (m *model) mark(number, color uint64) {
	if c := m.channels[number]; color > c.color {
		c.color, c.cut = color, c.now
	}
}

// touch gives some goroutines, and a channel unless it is 0, the highest of their colors.
func (m *model) touch(c uint64, goroutines ...uint64) (color uint64) {
	for _, g := range goroutines {
		if m.agreed {
			m.turn(g, m.color)
		}
		color = max(color, m.goroutines[g].color)
	}
	if c != 0 {
		m.mark(c, color)
		color = m.channels[c].color
	}
	for _, g := range goroutines {
		if !m.colorless {
			m.turn(g, color)
		}
	}
	return color
}

func (m *model) send(g, c uint64) {
	m.touch(c, g)
	ch, link := m.channels[c], m.goroutines[g].now[c]
	message := &modelMessage{channel: c, place: ch.now.First + ch.now.Count, sent: m.goroutines[g].color}
	m.messages, ch.buffer = append(m.messages, message), append(ch.buffer, message)
	ch.now.Count++
	link.Channel, link.Sent, link.SentLog = channel(c), link.Sent+1, append(link.SentLog, message.place)
	m.goroutines[g].now[c] = link
}

func (m *model) receive(g, c uint64) {
	m.touch(c, g)
	ch, link := m.channels[c], m.goroutines[g].now[c]
	message := ch.buffer[0]
	ch.buffer, ch.now, message.received = ch.buffer[1:], Span{ch.now.First + 1, ch.now.Count - 1}, m.goroutines[g].color
	link.Channel, link.Received, link.ReceivedLog = channel(c), link.Received+1, append(link.ReceivedLog, message.place)
	m.goroutines[g].now[c] = link
}

// pass sends a message from one goroutine to another.
func (m *model) pass(from, c, to uint64) {
	m.touch(c, from, to)
	m.send(from, c)
	m.receive(to, c)
}

// goOn does up to so many random operations.
func (m *model) goOn(most int) {
	if m.random == nil {
		return
	}
	for range m.random.IntN(most + 1) {
		pick := func(count int) uint64 { return 1 + m.random.Uint64N(uint64(count-1)) }
		g, other, c := pick(len(m.goroutines)), pick(len(m.goroutines)), pick(len(m.channels))
		switch ch, act := m.channels[c], m.random.IntN(20); {
		case m.goroutines[g].frozen || m.goroutines[other].frozen:
		case act == 0 && len(m.goroutines) < 14:
			m.spawn(g)
		case (g+c)%3 == 0 || (other+c)%3 == 0: // not everyone uses every channel
		case ch.capacity == 0:
			m.pass(g, c, other)
		case act < 12 && ch.now.Count < ch.capacity:
			m.send(g, c)
		case ch.now.Count > 0:
			m.receive(g, c)
		}
	}
}

func (m *model) take(name string, initiators ...Process) Result {
	m.color++
	m.marked = nil
	result := Take(name, m, initiators)
	m.agreed = false
	if m.previous == nil {
		m.previous = map[Process]Span{}
	}
	for c, span := range result.Channels {
		m.previous[c] = span
	}
	return result
}

func (m *model) Root() Process            { return goroutine(1) }
func (m *model) Parent(g Process) Process { return goroutine(m.goroutines[g.Number].parent) }
func (m *model) Record(g Process)         { m.goOn(2); m.turn(g.Number, m.color) }
func (m *model) Red(g Process) bool       { m.goOn(2); return m.goroutines[g.Number].color == m.color }
func (m *model) Agree()                   { m.goOn(2); m.agreed = true }
func (m *model) Previous(c Process) Span  { return m.previous[c] }
func (m *model) Freeze(g Process)         { m.goroutines[g.Number].frozen = true }
func (m *model) Restart(g Process)        { m.goroutines[g.Number].frozen = false }
func (m *model) Breakpoint(Result) bool   { return m.halts }
func (m *model) Halted()                  { m.whileHalt() }

func (m *model) Children(parent Process) (children []Process) {
	m.goOn(2)
	for number, g := range m.goroutines {
		if g != nil && g.parent == parent.Number && g.born < m.color {
			children = append(children, goroutine(uint64(number)))
		}
	}
	return children
}

func (m *model) Links(g Process) (links []Link) {
	for c := range m.channels {
		if link, ok := m.goroutines[g.Number].cut[uint64(c)]; ok {
			links = append(links, link)
		}
	}
	return links
}

func (m *model) Users(c Process) (users []Process) {
	for number, g := range m.goroutines {
		if g == nil || g.born == m.color {
			continue
		}
		links := g.now
		if g.color == m.color {
			links = g.cut
		}
		if _, uses := links[c.Number]; uses {
			users = append(users, goroutine(uint64(number)))
		}
	}
	return users
}

func (m *model) Mark(c Process) Span {
	m.goOn(2)
	m.mark(c.Number, m.color)
	if !slices.Contains(m.marked, c) {
		m.marked = append(m.marked, c)
	}
	return m.channels[c.Number].cut
}

func (m *model) Occupied() (channels []Process) {
	for c := range m.channels {
		if m.previous[channel(uint64(c))].Count > 0 {
			channels = append(channels, channel(uint64(c)))
		}
	}
	return channels
}

func (m *model) Deliver(pending int) int {
	if m.random == nil {
		return 0
	}
	m.goOn(2)
	return m.random.IntN(pending)
}
