package debugengine

import "fmt"

// An origin is where the session stood when it branched. It returns there if the branch needs input that was never recorded.
type origin struct {
	past     *recording // still open, with no replay
	trace    string
	selected uint64
}

// branchTo makes the replay that stands at the session's position its live process.
func (s *Session) branchTo(p *process) {
	from := &origin{s.past, s.trace, s.selected}
	s.past.replay, s.past = nil, nil
	s.setLive(p)
	s.dropOrigin()
	s.origin = from
}

func (s *Session) dropOrigin() {
	if s.origin != nil {
		s.origin.past.run.Close()
		s.origin = nil
	}
}

// returnToOrigin gives up a branch that has ended for want of input, and adds to that error where the session is now.
func (s *Session) returnToOrigin(unrecorded error) error {
	s.leavePast()
	s.dropLive()
	s.past, s.trace, s.selected = s.origin.past, s.origin.trace, s.origin.selected
	s.origin = nil
	return fmt.Errorf("%w\n  the session is back in the recording, where the branch began", unrecorded)
}
