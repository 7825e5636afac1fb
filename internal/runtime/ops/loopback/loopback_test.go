package loopback

import (
	"errors"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/base/netfault"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
)

// What connections do with no fault is held to Linux by a program, in the tests of package explore.

// A search is the schedule and the clock of a test, in which nothing waits.
type search struct {
	gate.Network
	fault  netfault.Fault // for the next operation at which it is possible
	party  uint64
	alarms []*gate.Alarm
}

func (*search) Resume(*goroutine.G)         {}
func (*search) Join(*goroutine.G, uint64)   {}
func (s *search) Party(*goroutine.G) uint64 { return s.party }
func (*search) Now() time.Time              { return time.Unix(1, 0) }
func (*search) Clear(*gate.Alarm)           {}

func (s *search) Set(alarm *gate.Alarm, _ time.Time) { s.alarms = append(s.alarms, alarm) }

func (s *search) Disturb(_ *goroutine.G, _ uint64, possible netfault.Set) (fault netfault.Fault) {
	if possible.Has(s.fault.Kind()) {
		fault, s.fault = s.fault, 0
	}
	return fault
}

func (s *search) heal() {
	for _, alarm := range s.alarms {
		alarm.Ringer.Ring()
	}
}

func newSearch(t *testing.T) *search {
	s := new(search)
	gate.Install(gate.Hooks{})
	gate.Current("") // which makes the test's goroutine known
	gate.Install(gate.Hooks{Network: s, Clock: s})
	t.Cleanup(func() { gate.Install(gate.Hooks{}) })
	world = network{}
	return s
}

func at(port int) Address { return Address{ip: self4, port: port} }

func listen(t *testing.T, address Address) *Listener {
	l, err := Listen(address, false)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// A link is both ends of a connection.
type link struct{ dialed, accepted *Conn }

func (s *search) connect(t *testing.T, party uint64, l *Listener) (ends link) {
	var err error
	s.party = party
	ends.dialed, err = new(Dial).Connect("", Address{}, l.Address(), time.Time{})
	if err == nil {
		ends.accepted, err = l.Accept()
	}
	if err != nil {
		t.Fatal(err)
	}
	return ends
}

// passes reports whether a byte that c writes arrives at once.
func passes(c *Conn) bool {
	before := c.peer.arrived.Len()
	n, _ := c.Write([]byte{1})
	return n == 1 && c.peer.arrived.Len() > before
}

func TestPartitions(t *testing.T) {
	const sparing, notSparing, alone = 0, 1 << 31, 1 << 16 // the bits that decide on the root, and on a companion
	for _, c := range []struct {
		name  string
		fault netfault.Fault
		want  string // for each link, whether bytes pass from its dialer and to it
	}{
		{"a dialer", netfault.New(netfault.Partition, alone), "-- -- ++ ++ ++"},
		{"a dialer with a listener", netfault.New(netfault.Partition, sparing), "-- ++ -- ++ ++"},
		{"and from the test too", netfault.New(netfault.Partition, notSparing), "-- ++ -- ++ --"},
		{"one way", netfault.New(netfault.OneWay, sparing), "-+ ++ +- ++ ++"},
		{"a stall", netfault.New(netfault.Stall, 0), "-+ ++ ++ ++ ++"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSearch(t)
			own, other := listen(t, at(1)), listen(t, at(2))
			links := []link{s.connect(t, 7, other), s.connect(t, 7, own), s.connect(t, 9, own), s.connect(t, 9, other), s.connect(t, gate.RootParty, own)}
			s.fault = c.fault
			signs, got := map[bool]string{true: "+", false: "-"}, ""
			for _, l := range links {
				got += " " + signs[passes(l.dialed)] + signs[passes(l.accepted)]
			}
			if got[1:] != c.want {
				t.Errorf("got %s, want %s", got[1:], c.want)
			}
			s.heal()
			for i, l := range links {
				if l.dialed.arrived.Len() != 1 || l.accepted.arrived.Len() != 1 {
					t.Errorf("link %d has lost a byte", i)
				}
			}
		})
	}
}

func TestAnswerIsLost(t *testing.T) {
	s := newSearch(t)
	l := s.connect(t, 1, listen(t, at(1)))
	s.fault = netfault.New(netfault.LostAnswer, 0)
	if !passes(l.accepted) || !passes(l.dialed) {
		t.Fatal("a greeting or a request was taken for an answer")
	}
	buffer := make([]byte, 8)
	_, _ = l.accepted.Read(buffer)
	n, writeErr := l.accepted.Write([]byte("ok"))
	greeting, _ := l.dialed.Read(buffer)
	if _, err := l.dialed.Read(buffer); n != 2 || writeErr != nil || greeting != 1 || !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("the write gave %d, %v, and the reads %d, %v", n, writeErr, greeting, err)
	}
}

func TestDialsFail(t *testing.T) {
	s := newSearch(t)
	l := listen(t, at(1))
	for kind, want := range map[netfault.Kind]error{netfault.Refusal: syscall.ECONNREFUSED, netfault.Stall: os.ErrDeadlineExceeded} {
		s.fault = netfault.New(kind, 0)
		if _, err := new(Dial).Connect("", Address{}, at(1), s.Now()); !errors.Is(err, want) || l.backlog.Len() > 0 || len(world.conns) > 0 {
			t.Errorf("a dial with a %v gave %v", kind, err)
		}
	}
}

func TestListenersCover(t *testing.T) {
	newSearch(t)
	both := listen(t, Address{ip: any6, port: 1})
	only6, _ := Listen(Address{ip: any6, port: 2}, true)
	only4 := listen(t, Address{ip: any4, port: 2})
	for to, want := range map[Address]*Listener{at(1): both, {ip: self6, port: 1}: both, at(2): only4, {ip: self6, port: 2}: only6, at(3): nil} {
		if got, known := find(to); got != want || known != (want != nil) {
			t.Errorf("%v leads to %v", to, got)
		}
	}
	if _, err := Listen(at(1), false); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("a second listener gave %v", err)
	}
}
