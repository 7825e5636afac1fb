package suggest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/ddgen/ddgen/internal/analysis/model"
)

const (
	lineWidth = 100
	preface   = `// A first model, suggested by ddgen match. Each line is what the goroutines of one function did.
// Tighten what must always hold, loosen what need not, and name rounds with: for Round { … }
`
)

// Model returns the text of a model file, with a model for each program.
func (s *Sampler) Model() string {
	var text strings.Builder
	text.WriteString(preface)
	roles, taken := slices.SortedFunc(maps.Values(s.roles), compareRoles), map[string]bool{}
	for _, program := range slices.Sorted(maps.Keys(s.runs)) {
		own := slices.DeleteFunc(slices.Clone(roles), func(r *role) bool { return r.program != program })
		fmt.Fprintf(&text, "\nmodel %s", modelName(program, taken))
		if len(s.runs) > 1 {
			fmt.Fprintf(&text, " in %s", model.Quote(program))
		}
		text.WriteString(" {\n")
		for _, line := range s.body(program, own) {
			text.WriteString("\t" + line + "\n")
		}
		text.WriteString("}\n")
	}
	return text.String()
}

// body returns the statements of a program's model.
func (s *Sampler) body(program string, roles []*role) []string {
	kinds := "send, recv, closed, close, done, wait, mark"
	if !s.tests[program] { // each t.Run is a go too
		kinds += ", go"
	}
	parts, requirements := []string{"watch " + kinds + " // of other names too"}, []string(nil)
	if s.dependent[program] {
		parts = append(parts, "ignore "+model.Libraries)
	}
	for _, r := range roles {
		name, runs := r.name(roles), s.runs[program]
		if r.peers != nil {
			if r == r.peers[0] {
				part, required := sharedPart(r.peers, roles, runs)
				parts, requirements = append(parts, part), append(requirements, required...)
			}
			continue
		}
		var sequence []*factor
		if len(r.symbols) > 0 {
			sequence = r.infer(r.samples, scope{})
		}
		if sequence != nil || !r.ended {
			parts = append(parts, r.quantifier(runs)+name+": "+r.pattern(sequence))
		}
		if atoms := r.unforced(sequence, runs); len(atoms) > 0 {
			requirements = append(requirements, "require "+name+": "+list(atoms))
		}
	}
	return slices.Concat(parts, []string{"each others: nothing"}, requirements)
}

// sharedPart returns one part, and the requirement if there is one, for handlers that have shared goroutines.
// The clients decide which of them a goroutine runs and in what order, so the part allows their events in any order.
func sharedPart(handlers, all []*role, runs int) (part string, requirements []string) {
	var names, atoms, steady []string
	for _, r := range handlers {
		names, steady = append(names, r.name(all)), append(steady, r.unforced(nil, runs)...)
		for _, s := range r.symbols {
			atoms = append(atoms, s.atom)
		}
	}
	slices.Sort(atoms)
	slices.Sort(steady)
	who, pattern := strings.Join(names, ", "), "nothing"
	atoms = slices.Compact(atoms)
	if len(atoms) == 1 {
		pattern = atoms[0] + "*"
	} else if len(atoms) > 1 {
		pattern = enclose(atoms, " | ", 1) + "*"
	}
	if len(steady) > 0 {
		requirements = []string{"require " + who + ": " + list(slices.Compact(steady))}
	}
	return "each " + who + ": " + pattern, requirements
}

// list puts commas between items, and goes on in a new line where one is full.
func list(items []string) string {
	lines := items[:1:1]
	for _, item := range items[1:] {
		if longer := lines[len(lines)-1] + ", " + item; fits(longer) {
			lines[len(lines)-1] = longer
		} else {
			lines = append(lines, item)
		}
	}
	return strings.Join(lines, ",\n\t\t")
}

// unforced returns the atoms that are steady in all of so many runs, but that the role's part does not demand.
func (r *role) unforced(sequence []*factor, runs int) []string {
	atoms := maps.Clone(r.steady)
	maps.DeleteFunc(atoms, func(_ string, count int) bool { return count < runs })
	var force func(sequence []*factor)
	force = func(sequence []*factor) {
		for _, f := range sequence {
			if !f.optional && len(f.choices) == 1 {
				force(f.choices[0])
			} else if !f.optional {
				delete(atoms, f.atom)
			}
		}
	}
	if r.certain == runs {
		force(sequence[:r.awaited(sequence)])
	}
	return slices.Sorted(maps.Keys(atoms))
}

// compareRoles puts main first.
func compareRoles(a, b *role) int {
	key := func(r *role) string {
		if r.function == "main" {
			return ""
		}
		return r.function
	}
	return cmp.Or(cmp.Compare(key(a), key(b)), cmp.Compare(strconv.FormatBool(a.subtests), strconv.FormatBool(b.subtests)))
}

// modelName turns worker-pool.test into WorkerPoolTest.
func modelName(program string, taken map[string]bool) string {
	var name string
	for word := range strings.FieldsFuncSeq(program, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		letters := []rune(word)
		name += string(unicode.ToUpper(letters[0])) + string(letters[1:])
	}
	if name == "" || !unicode.IsUpper([]rune(name)[0]) {
		name = "Program" + name
	}
	for taken[name] {
		name += "_"
	}
	taken[name] = true
	return name
}

// name says who has the role. all is the roles of its program.
func (r *role) name(all []*role) string {
	name := model.Quote(r.function)
	if slices.ContainsFunc(all, func(other *role) bool {
		return strings.Contains(other.function, "."+r.function) || strings.HasPrefix(other.function, r.function+"[")
	}) {
		name = strconv.Quote(r.function) // or it would find those too
	}
	if r.subtests {
		name = model.Quote(r.function+model.Subtests) + " except " + name
	}
	return name
}

// quantifier takes the number of runs that had the role's program.
func (r *role) quantifier(runs int) string {
	switch {
	case r.certain < runs:
		return "each "
	case r.crowded || r.subtests:
		return "all "
	}
	return ""
}

// awaited returns how many factors of the role's sequence the program is sure to wait for.
func (r *role) awaited(sequence []*factor) int {
	last := len(sequence) - 1
	if open := slices.IndexFunc(sequence, func(f *factor) bool { return f.unjoined }); open >= 0 {
		return open
	} else if last >= 0 && r.cutShort && sequence[last].choices != nil && sequence[last].repeated {
		return last
	}
	return len(sequence)
}

// unseenEnd allows for a goroutine that the program's end has always cut off, and that next time may be told to stop in time,
// or get as far as closing what it has filled.
const unseenEnd = "((closed | close | done); ...)?"

// pattern leaves open whatever the program need not have waited for.
func (r *role) pattern(sequence []*factor) string {
	if sequence == nil && (r.cutShort || !r.spawned) {
		return "..."
	}
	open := r.awaited(sequence)
	items := render(sequence[:open], 2)
	if rest := sequence[open:]; slices.ContainsFunc(rest, func(f *factor) bool { return !f.optional || f.choices != nil }) {
		items = append(items, "prefix"+enclose(render(rest, 3), "; ", 2))
	} else {
		items = append(items, render(rest, 2)...)
	}
	if !r.ended {
		items = append(items, unseenEnd)
	}
	if line := strings.Join(items, "; "); len(items) == 1 || fits(line) {
		return strings.ReplaceAll(line, "\n\t", "\n")
	}
	return enclose(items, "; ", 1)
}

func fits(line string) bool { return len(line) <= lineWidth && !strings.Contains(line, "\n") }

// enclose puts items in parentheses: on one line if they fit, and else each on its own.
func enclose(items []string, separator string, indent int) string {
	if line := strings.Join(items, separator); fits(line) {
		return "(" + line + ")"
	}
	margin := "\n" + strings.Repeat("\t", indent)
	return "(" + margin + "\t" + strings.Join(items, margin+"\t"+strings.TrimLeft(separator, "; ")) + margin + ")"
}

// render returns the items of a sequence, in which like neighbors are one.
func render(sequence []*factor, indent int) (items []string) {
	for i := 0; i < len(sequence); {
		first, count := sequence[i], model.Count{}
		for ; i < len(sequence) && (sequence[i] == first || first.atom != "" && sequence[i].atom == first.atom); i++ {
			if !sequence[i].optional {
				count.Min++
			}
			count.Max = min(count.Max, model.Many-1) + 1
			if sequence[i].repeated {
				count.Max = model.Many
			}
		}
		items = append(items, first.text(indent)+suffix(count))
	}
	return items
}

func (f *factor) text(indent int) string {
	if f.choices == nil {
		return f.atom
	}
	if len(f.choices) == 1 {
		return enclose(render(f.choices[0], indent+1), "; ", indent)
	}
	var choices []string
	for _, sequence := range f.choices {
		if len(sequence) == 1 && slices.ContainsFunc(f.choices, func(other []*factor) bool { return covers(other, sequence[0]) }) {
			continue
		}
		items := render(sequence, indent+2)
		choice := strings.TrimSuffix(items[0], "+") // the loop repeats it anyway
		if len(items) > 1 {
			choice = enclose(items, "; ", indent+1)
		}
		if !slices.Contains(choices, choice) {
			choices = append(choices, choice)
		}
	}
	return enclose(choices, " | ", indent)
}

// covers reports whether a longer sequence also matches a lone event by itself.
func covers(sequence []*factor, lone *factor) bool {
	return len(sequence) > 1 && lone.atom != "" && sequence[0].atom == lone.atom &&
		!slices.ContainsFunc(sequence[1:], func(f *factor) bool { return !f.optional })
}

func suffix(count model.Count) string {
	short := map[model.Count]string{{Min: 1, Max: 1}: "", {Max: 1}: "?", {Max: model.Many}: "*", {Min: 1, Max: model.Many}: "+"}
	switch text, ok := short[count]; {
	case ok:
		return text
	case count.Min == count.Max:
		return fmt.Sprintf("{%d}", count.Min)
	case count.Max == model.Many:
		return fmt.Sprintf("{%d,}", count.Min)
	}
	return fmt.Sprintf("{%d,%d}", count.Min, count.Max)
}
