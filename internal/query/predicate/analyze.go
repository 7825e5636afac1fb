package predicate

import (
	"maps"
	"slices"

	"github.com/ddgen/ddgen/internal/base/eval"
	"github.com/ddgen/ddgen/internal/history/filter"
)

// Needs are what a predicate may ask of a state.
type Needs struct {
	Variables []string // sorted; some may be no variable's name
	Fields    []string // sorted; the names that follow a dot
	Transit   bool     // the messages in transit
	Messages  bool     // the values of messages
	Past      bool     // it uses before or times, which only a recorded run can answer
}

// Needs returns what the predicate may ask of a state.
func (p *Predicate) Needs() Needs { return p.needs }

// A category says, as a set of bits, whether an expression or its elements may have variables or be events.
type category uint8

const (
	hasVariables category = 1 << iota // a goroutine, or an event's vars
	isEvent
)

// A signature is the arguments of a method of goroutines, which are strings.
type signature struct {
	least, most int
	example     string
	result      category
}

var methods = map[string]signature{
	"id": {}, "func": {}, "process": {}, "events": {}, "started": {}, "ended": {},
	"latest": {result: isEvent}, "next": {result: isEvent},
	"at":     {1, 1, `"main.go:12"`, 0},
	"holds":  {1, 1, `"mu"`, 0},
	"within": {1, 1, `"write"`, 0},
	"call":   {1, 1, `"write"`, isEvent},
	"did":    {1, 2, `"send", "jobs"`, 0},
	"will":   {1, 2, `"recv", "jobs"`, 0},
	"times":  {1, 2, `"send", "jobs"`, 0},
}

// The language's own names.
const (
	allGoroutines = "goroutines"
	inTransit     = "transit"
	linked        = "before"
)

// An analyzer checks what can be checked without a state, and learns the needs.
type analyzer struct {
	*Predicate
	isGoroutine func(name string) bool // nil if that is not known
	needs       Needs
	err         *Error
}

// An analysisScope is what the names mean at a place.
type analysisScope struct {
	current category
	lets    map[string]category
}

func (p *Predicate) analyze(isGoroutine func(string) bool) (Needs, error) {
	s := &analyzer{Predicate: p, isGoroutine: isGoroutine}
	s.visit(p.root, analysisScope{})
	if s.err != nil {
		return Needs{}, s.err
	}
	s.needs.Variables = slices.Compact(slices.Sorted(slices.Values(s.needs.Variables)))
	s.needs.Fields = slices.Compact(slices.Sorted(slices.Values(s.needs.Fields)))
	return s.needs, nil
}

func (s *analyzer) fail(at *eval.Node, format string, args ...any) category {
	if s.err == nil {
		s.err = s.errorAt(at, format, args...)
	}
	return 0
}

func (s *analyzer) visit(node *eval.Node, in analysisScope) category {
	if _, isLiteral := node.Literal(); isLiteral || s.err != nil {
		return 0
	}
	switch node.Form {
	case eval.Name:
		return s.identifier(node.Text, in)
	case eval.Element:
		return in.current
	case eval.Field, eval.Index:
		return s.selector(node, in)
	case eval.Method:
		return s.call(node, in)
	case eval.Call:
		if !eval.IsFunction(node.Text) {
			return s.call(node, in)
		}
	case eval.Quantifier:
		return s.quantifier(node, in)
	case eval.Let:
		lets := map[string]category{}
		maps.Copy(lets, in.lets)
		lets[node.Text], in.lets = s.visit(node.Args[0], in), lets
		return s.visit(node.Args[1], in)
	}
	return s.each(in, node.Args...)
}

func (s *analyzer) each(in analysisScope, nodes ...*eval.Node) (union category) {
	for _, node := range nodes {
		union |= s.visit(node, in)
	}
	return union
}

func (s *analyzer) identifier(name string, in analysisScope) category {
	switch bound, isLet := in.lets[name]; {
	case isLet:
		return bound
	case name == inTransit:
		s.needs.Transit = true
		return isEvent
	case name == allGoroutines || s.isGoroutine != nil && s.isGoroutine(name):
		return hasVariables
	}
	s.needs.Variables = append(s.needs.Variables, name)
	if s.isGoroutine == nil {
		return hasVariables
	}
	return 0
}

// dotted returns the text of names joined by dots, such as pool.run, which may be a goroutine's function, and the first of them.
// For any other expression both are "".
func dotted(node *eval.Node) (text, first string) {
	if node.Form == eval.Name {
		return node.Text, node.Text
	} else if name, named := node.Selected(); named {
		text, first = dotted(node.Args[0])
		if text != "" {
			return text + "." + name, first
		}
	}
	return "", ""
}

func (s *analyzer) selector(node *eval.Node, in analysisScope) category {
	text, first := dotted(node)
	_, isLet := in.lets[first]
	mayBeGoroutine := text != "" && !isLet
	if mayBeGoroutine && s.isGoroutine != nil && s.isGoroutine(text) {
		return hasVariables
	}
	of := s.visit(node.Args[0], in)
	name, named := node.Selected()
	if !named {
		s.visit(node.Args[1], in)
		return of
	}
	s.needs.Fields = append(s.needs.Fields, name)
	if of&hasVariables != 0 {
		s.needs.Variables = append(s.needs.Variables, name)
	}
	s.needs.Messages = s.needs.Messages || of&isEvent != 0 && name == "value"
	if of&isEvent != 0 && name == "vars" || mayBeGoroutine && s.isGoroutine == nil {
		return hasVariables
	}
	return 0
}

// callee returns the name that a call has, the goroutine that it is a method of, if that is written, and its arguments.
func callee(node *eval.Node) (name string, receiver *eval.Node, args []*eval.Node) {
	if node.Form == eval.Method {
		return node.Text, node.Args[0], node.Args[1:]
	}
	return node.Text, nil, node.Args
}

func (s *analyzer) call(node *eval.Node, in analysisScope) category {
	name, receiver, args := callee(node)
	s.each(in, node.Args...)
	wanted, known := methods[name]
	switch {
	case receiver != nil && !known:
		return s.fail(node, "unknown method %q; %s", name, filter.Suggest(name, slices.Collect(maps.Keys(methods))))
	case name == linked && len(args) < 2:
		return s.fail(node, `expected two or more conditions, as in before(did("send", "jobs"), did("close", "jobs"))`)
	case name == linked:
		s.needs.Past = true
		return 0
	case name == allGoroutines:
		wanted = signature{1, 1, `"main.2"`, hasVariables}
	case name == inTransit:
		wanted, s.needs.Transit = signature{1, 1, `"jobs"`, isEvent}, true
	case !known:
		names := slices.AppendSeq(append(eval.Functions(), linked, allGoroutines, inTransit), maps.Keys(methods))
		return s.fail(node, "unknown function %q; %s", name, filter.Suggest(name, names))
	}
	s.needs.Past = s.needs.Past || name == "times"
	if len(args) < wanted.least || len(args) > wanted.most {
		return s.fail(node, "expected arguments as in %s(%s)", name, wanted.example)
	}
	return wanted.result
}

func (s *analyzer) quantifier(node *eval.Node, in analysisScope) category {
	in.current = s.visit(node.Args[0], in)
	if body := s.each(in, node.Args[1:]...); node.Text == "map" {
		return body
	} else if node.Text == "filter" {
		return in.current
	}
	return 0
}
