package model

import (
	"maps"
	"slices"

	"github.com/ddgen/ddgen/internal/history/filter"
)

// The attributes that every instance has.
const (
	Index      = "index"      // its place among all of its name, from 1
	Events     = "events"     // how many watched events it has
	Goroutines = "goroutines" // how many take part
	Goroutine  = "goroutine"  // the id of the first
	Pos        = "pos"        // of its first event
)

// The other names that an expression may use.
const (
	This     = "this"
	Previous = "previous" // the instance of the same name before this one
	Value    = "value"    // a message, in a condition
)

var ownAttributes = []string{Index, Events, Goroutines, Goroutine, Pos}

// Subject returns what a name stands for.
func (f *File) Subject(name string) Subject { return f.subjects[name] }

// Subjects returns the names of the models, and of the events, parts, behaviors and marks in them.
func (f *File) Subjects() []string { return slices.Sorted(maps.Keys(f.subjects)) }

// Attribute returns the let that gives subject an attribute, or nil.
func (f *File) Attribute(subject, name string) *Query {
	for _, q := range f.Attributes {
		if q.Subject == subject && q.Name == name {
			return q
		}
	}
	return nil
}

// checkQuery checks the names of a query that may use so many of the file's first attributes.
// A mark's values are known only from a run.
func (f *File) checkQuery(q *Query, attributes int) {
	if f.subjects[q.Subject] == Unknown {
		fail(q.At, "no model has an event, behavior or mark %s; %s", q.Subject, filter.Suggest(q.Subject, f.Subjects()))
	}
	for _, v := range q.Variables {
		subject, name, others := q.Subject, v.Name, append(f.Subjects(), This, Previous)
		if inner := f.subjects[v.Name] != Unknown && f.subjects[q.Subject] != Mark; inner || v.Name == This || v.Name == Previous {
			name, others = v.Field, nil
			if inner {
				subject = v.Name
			}
		}
		if name == "" || IsOwnAttribute(name) {
			continue
		}
		if declared := f.Attribute(subject, name); declared != nil {
			if slices.Index(f.Attributes, declared) >= attributes {
				fail(v.At, "%s.%s is not declared until line %d; an attribute may use only earlier ones", subject, name, declared.At.Line)
			}
		} else if f.subjects[subject] != Mark {
			known := slices.Concat(others, ownAttributes)
			for _, other := range f.Attributes {
				if other.Subject == subject {
					known = append(known, other.Name)
				}
			}
			fail(v.At, "%s has no %s; %s", subject, name, filter.Suggest(name, known))
		}
	}
}

// IsOwnAttribute reports whether every instance has an attribute of that name.
func IsOwnAttribute(name string) bool { return slices.Contains(ownAttributes, name) }
