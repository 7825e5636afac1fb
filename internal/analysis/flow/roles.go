package flow

import (
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
)

// A Role is the goroutines that run one function of one program. A test's subtests share its role.
type Role struct {
	Number     int    // its place among the roles, from 0
	Name       string // clean; with the program if the run has several
	Goroutines []*history.Goroutine

	// [Of] fills in the rest.
	Events, Sent, Received uint64
	Blocked                Blocking
	Waiting                int // how many of them were waiting when the trace ended
}

// Roles returns the roles of a run, and the role of each goroutine by its Index.
func Roles(run *history.Run) (roles, byGoroutine []*Role) {
	type roleKey struct{ program, pkg, function string }
	byKey, byGoroutine := map[roleKey]*Role{}, make([]*Role, len(run.Goroutines))
	severalPrograms := run.Processes[0].Program() != run.Processes[len(run.Processes)-1].Program()
	for _, p := range run.Processes {
		program := p.Program()
		for _, g := range p.Goroutines {
			key := roleKey{program, g.Package(), g.Function()}
			if g.Origin == history.Test {
				key.pkg = ""
				key.function, _, _ = strings.Cut(key.function, "/")
			}
			role := byKey[key]
			if role == nil {
				role = &Role{Number: len(roles), Name: display.Clip(key.function, maxName)}
				if severalPrograms {
					role.Name = display.Clip(program, maxName) + "/" + role.Name
				}
				byKey[key], roles = role, append(roles, role)
			}
			role.Goroutines, byGoroutine[g.Index] = append(role.Goroutines, g), role
		}
	}
	return roles, byGoroutine
}

const maxName = 48
