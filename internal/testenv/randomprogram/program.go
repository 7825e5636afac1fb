// Package randomprogram writes random concurrent programs, for tests that
// compare a program's native, recorded and replayed behaviour.
//
// A program is a network of stages, each of which passes on every item that it
// gets. So it ends under any schedule, and has no data race. It prints two lines:
//
//	result 4f0c…     what every schedule must compute
//	schedule 91ab…   a hash of all that may differ: who won, the order of maps, the time
package randomprogram

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"text/template"
)

var (
	//go:embed prelude.tmpl
	prelude string
	//go:embed stages.tmpl
	stages string
	//go:embed forms.tmpl
	forms string
)

// Source returns a main package with the programs of count seeds from first on.
// Its argument is the seed of the one to run. The language must be Go 1.25 or later.
func Source(first uint64, count int) string {
	var text, table strings.Builder
	text.WriteString(prelude)
	for seed := first; seed < first+uint64(count); seed++ {
		newWriter(seed, &text).program()
		fmt.Fprintf(&table, "\t\"%d\": program%d,\n", seed, seed)
	}
	fmt.Fprintf(&text, "\nvar programs = map[string]func(){\n%s}\n", &table)
	return text.String()
}

// A writer writes one program: a function for each stage, and then one that joins them.
type writer struct {
	seed      uint64
	random    *rand.Rand
	templates *template.Template
	out       *strings.Builder
	body      strings.Builder
	count     int
	ordered   bool // no stage so far can reorder items
}

func newWriter(seed uint64, out *strings.Builder) *writer {
	w := &writer{seed: seed, random: rand.New(rand.NewPCG(seed, 0)), out: out, ordered: true}
	w.templates = template.Must(template.New("").Funcs(template.FuncMap{
		"oneOf":    w.oneOf,
		"upto":     func(most int) int { return 1 + w.random.IntN(most) },
		"capacity": func() int { return []int{0, 0, 1, 2, 7, 100}[w.random.IntN(6)] },
	}).Parse(stages + forms))
	return w
}

// A context is what a template is written for.
type context struct {
	Name string
	// Sure says that the same items come here under every schedule, so the stage may change their data.
	Sure bool
}

// oneOf writes a random template of a family. "send/try" is of the family "send".
func (w *writer) oneOf(family string, c context) (string, error) {
	var names []string
	for _, t := range w.templates.Templates() {
		if strings.HasPrefix(t.Name(), family+"/") {
			names = append(names, t.Name())
		}
	}
	slices.Sort(names)
	var text strings.Builder
	err := w.templates.ExecuteTemplate(&text, names[w.random.IntN(len(names))], c)
	return text.String(), err
}

// stage writes the function of a random stage of a family, and returns its name.
func (w *writer) stage(family string, sure bool) string {
	w.count++
	c := context{Name: fmt.Sprintf("%s%dx%d", family, w.seed, w.count), Sure: sure}
	text, err := w.oneOf(family, c)
	if err != nil {
		panic(err)
	}
	w.out.WriteString(text)
	return c.Name
}

// call adds a call of a new stage to the program, and returns the names of its results.
func (w *writer) call(family string, sure bool, results int, inputs ...string) []string {
	name := w.stage(family, sure)
	outputs := make([]string, results)
	for i := range outputs {
		outputs[i] = fmt.Sprintf("%c%d", 'a'+i, w.count)
	}
	fmt.Fprintf(&w.body, "\t%s := %s(%s)\n", strings.Join(outputs, ", "), name, strings.Join(inputs, ", "))
	return outputs
}

// chain adds some stages after the channel in, and returns the last one's.
func (w *writer) chain(in string, sure, mayReorder bool, depth int) string {
	for range 1 + w.random.IntN(4-depth) {
		switch kind := w.random.IntN(5); {
		case kind < 2 || !mayReorder:
			in = w.call("relay", sure, 1, in)[0]
		case kind < 4 || depth == 2:
			in, w.ordered = w.call("mixer", sure, 1, in)[0], false
		default:
			family := []string{"split", "race"}[w.random.IntN(2)]
			branches := w.call(family, sure, 2, in)
			for i, branch := range branches {
				branches[i] = w.chain(branch, sure && family == "split", true, depth+1)
			}
			in, w.ordered = w.call("merge", sure, 1, branches...)[0], false
		}
	}
	return in
}

func (w *writer) program() {
	last := w.call("source", true, 1)[0]
	mayReorder := w.random.IntN(5) > 0
	for range 2 {
		last = w.chain(last, true, mayReorder, 0)
	}
	fmt.Fprintf(w.out, "\nfunc program%d() {\n%s\treport(%s, %t)\n}\n", w.seed, &w.body, last, w.ordered)
}
