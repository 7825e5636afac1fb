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
	first      history.Ref // the event with which its first goroutine took it up

	// [Of] fills in the rest.
	Events, Sent, Received uint64
	Blocked                Blocking
	Waiting                int // how many of them were waiting when the trace ended
}

// Roles are the roles of a run. A goroutine that ran several handlers has the role of each in turn, and one of its own between them.
type Roles struct {
	All         []*Role
	byGoroutine []*Role // by Index
	byHandler   map[handlerKey]*Role
}

type handlerKey struct {
	process       *history.Process
	pkg, function string
}

// RolesOf finds the roles of a run.
func RolesOf(run *history.Run) *Roles {
	type roleKey struct{ program, pkg, function string }
	roles := &Roles{byGoroutine: make([]*Role, len(run.Goroutines)), byHandler: map[handlerKey]*Role{}}
	byKey := map[roleKey]*Role{}
	severalPrograms := run.Processes[0].Program() != run.Processes[len(run.Processes)-1].Program()
	join := func(g *history.Goroutine, key roleKey, seq uint64) *Role {
		role := byKey[key]
		if role == nil {
			role = &Role{Number: len(roles.All), Name: display.Clip(key.function, maxName), first: history.Ref{Goroutine: g, Seq: seq}}
			if severalPrograms {
				role.Name = display.Clip(key.program, maxName) + "/" + role.Name
			}
			byKey[key], roles.All = role, append(roles.All, role)
		}
		role.Goroutines = append(role.Goroutines, g)
		return role
	}
	for _, p := range run.Processes {
		program := p.Program()
		for _, g := range p.Goroutines {
			key := roleKey{program, g.Package(), g.Function()}
			if g.Origin == history.Test {
				key.pkg = ""
				key.function, _, _ = strings.Cut(key.function, "/")
			}
			roles.byGoroutine[g.Index] = join(g, key, 0)
			for _, h := range g.Handlers() {
				roles.byHandler[handlerKey{p, h.Package, h.Function}] = join(g, roleKey{program, h.Package, h.Function}, h.First)
			}
		}
	}
	return roles
}

// At returns the role that g has at its event seq.
func (r *Roles) At(g *history.Goroutine, seq uint64) *Role {
	if g.HasHandlers() {
		if role := r.byHandler[handlerKey{g.Process, g.PackageAt(seq), g.FunctionAt(seq)}]; role != nil {
			return role
		}
	}
	return r.byGoroutine[g.Index]
}

const maxName = 48
