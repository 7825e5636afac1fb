package model

import (
	"maps"
	"slices"

	"github.com/ddgen/ddgen/logging/trace"
)

// maxSize bounds a file's models once every name and every count in braces is written out.
const maxSize = 500_000

// A resolver puts each declaration where its name is used.
type resolver struct {
	*parser
	open  map[string]bool // the declarations that it is within
	size  int
	inUse bool // it is within a model
}

func (p *parser) resolve() {
	r := &resolver{parser: p, open: map[string]bool{}, inUse: true}
	for _, m := range p.file.Models {
		r.statement(m.Root)
		r.atoms(slices.Concat(m.Watched, m.Ignored))
		for _, required := range m.Required {
			r.set(required.Set)
			r.atoms(required.Atoms)
		}
	}
	r.inUse, r.size = false, -maxSize
	for _, name := range slices.Sorted(maps.Keys(p.declared)) {
		switch at := p.declared[name]; {
		case p.file.subjects[name] != Unknown:
		case p.events[name] != nil:
			r.statement(&Statement{At: at, Form: use, Name: name})
		case p.behaviors[name] != nil:
			r.pattern(&Pattern{At: at, Operator: Named, Name: name}, 1)
		case p.sets[name] != nil:
			r.selector(&Selector{Name: Name{At: at, Text: name}})
		}
	}
	for i, q := range p.file.Attributes {
		if IsOwnAttribute(q.Name) || slices.Contains(keywords, q.Name) || p.file.subjects[q.Name] != Unknown || p.file.Attribute(q.Subject, q.Name) != q {
			fail(q.At, "%s already has a meaning here; expected another name for the attribute", q.Name)
		}
		p.file.checkQuery(q, i)
	}
	for _, q := range slices.Concat(p.file.Assertions, p.file.Partitions) {
		p.file.checkQuery(q, len(p.file.Attributes))
	}
}

func (r *resolver) grow(at Position, by int) {
	r.size += by
	if r.size > maxSize {
		fail(at, "the model is too large: with its names and counts written out it has more than %d pieces; use + or * in place of a large count", maxSize)
	}
}

// enter notes that a declaration is being resolved, until its result is called.
func (r *resolver) enter(at Position, name string) func() {
	if r.open[name] {
		fail(at, "%s is declared in terms of itself; use a loop to repeat it", name)
	}
	leave := r.nest(at)
	r.open[name] = true
	return func() {
		leave()
		delete(r.open, name)
	}
}

// subject notes what a name stands for in paths and queries. A mark gives way to the model's own names.
func (r *resolver) subject(at Position, name string, s Subject) {
	switch old := r.file.subjects[name]; {
	case name == "" || !r.inUse:
	case old == Unknown || old == Mark:
		r.file.subjects[name] = s
	case old != s && s != Mark:
		fail(at, "%s is the name of both an event and a behavior", name)
	}
}

func (r *resolver) statement(s *Statement) {
	r.grow(s.At, 1)
	if s.Form == Act {
		r.subject(s.At, s.Part.Name, Abstract)
		r.set(s.Part.Set)
		r.pattern(s.Part.Pattern, 1)
		return
	}
	if s.Form == use {
		declared := r.events[s.Name]
		if declared == nil && r.behaviors[s.Name] != nil {
			fail(s.At, "unknown event %s; it is a behavior, so say who follows it, as in: all worker: %[1]s", s.Name)
		} else if declared == nil {
			fail(s.At, "unknown event %s; %s", s.Name, suggestOr(s.Name, slices.Collect(maps.Keys(r.events)), "declare it as: event "+s.Name+" { … }"))
		}
		defer r.enter(s.At, s.Name)()
		r.statement(declared)
		s.Form, s.Body = Event, declared.Body
		return
	}
	defer r.nest(s.At)()
	r.subject(s.At, s.Name, Abstract)
	for _, inner := range s.Body {
		r.statement(inner)
	}
}

// pattern resolves one that is written out so many times.
func (r *resolver) pattern(p *Pattern, times int) {
	r.grow(p.At, times*(1+len(p.Atoms)))
	defer r.nest(p.At)()
	switch p.Operator {
	case Named:
		if r.behaviors[p.Name] == nil {
			fail(p.At, "unknown behavior or kind of event %q; %s", p.Name, suggestKind(p.Name, slices.Collect(maps.Keys(r.behaviors))))
		}
		defer r.enter(p.At, p.Name)()
		r.subject(p.At, p.Name, Behavior)
		p.Items = []*Pattern{r.behaviors[p.Name]}
	case Repeat:
		copies := p.Count.Max
		if copies == Many {
			copies = p.Count.Min
		}
		times = int(min(int64(times)*int64(max(copies, 1)), 2*maxSize))
	}
	r.atoms(p.Atoms)
	for _, item := range p.Items {
		r.pattern(item, times)
	}
}

func (r *resolver) atoms(atoms []*Atom) {
	for _, a := range atoms {
		if a.Kind == trace.Mark {
			r.subject(a.At, a.Name.Text, Mark)
		}
		if a.Peer != nil {
			r.selector(a.Peer)
		}
		if a.Where == nil || a.Kind == trace.Mark {
			continue
		}
		for _, v := range a.Where.Variables {
			if v.Name != Value {
				fail(v.At, "unknown name %s; a message is called %s, as in %s.ID > 0", v.Name, Value, Value)
			}
		}
	}
}

func (r *resolver) set(s *Set) {
	for _, selector := range slices.Concat(s.Include, s.Exclude) {
		r.selector(selector)
	}
}

func (r *resolver) selector(s *Selector) {
	r.grow(s.Name.At, 1)
	if declared := r.sets[s.Name.Text]; declared != nil && !s.Name.Quoted {
		defer r.enter(s.Name.At, s.Name.Text)()
		r.set(declared)
		s.Set = declared
	}
}
