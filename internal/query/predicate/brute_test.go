package predicate

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// counts is a cut of a small run, by Goroutine.Index.
type counts [4]uint64

// An oracle knows a small run from its vector clocks alone, and lists its cuts one by one.
type oracle struct {
	run      *history.Run
	events   [][]history.Ref
	messages []parcel
	cuts     []counts // the smaller first
	after    map[counts][]counts
}

type parcel struct {
	send, receive history.Ref
	direct        bool
}

func (c counts) holds(e history.Ref) bool { return e.Exists() && e.Seq < c[e.Goroutine.Index] }

func (c counts) within(other counts) bool {
	return c[0] <= other[0] && c[1] <= other[1] && c[2] <= other[2] && c[3] <= other[3]
}

func (c counts) size() uint64 { return c[0] + c[1] + c[2] + c[3] }

func newOracle(t testing.TB, seed uint64, steps int) *oracle {
	run := historytest.Open(t, historytest.Random(t, t.TempDir(), seed, steps).Path)
	o := &oracle{run: run, events: make([][]history.Ref, len(counts{})), after: map[counts][]counts{}}
	for e, err := range run.Walk(history.Options{Vectors: true}).Events() {
		if err != nil {
			t.Fatal(err)
		}
		o.events[e.Goroutine.Index] = append(o.events[e.Goroutine.Index], e.Ref)
		if e.IsMessage() {
			o.messages = append(o.messages, parcel{send: e.Ref, direct: e.Has(trace.Direct)})
		} else if e.From.Exists() {
			o.messages[slices.IndexFunc(o.messages, func(m parcel) bool { return m.send.ID() == e.From.ID() })].receive = e.Ref
		}
	}
	var list func(c counts, owner int)
	list = func(c counts, owner int) {
		if owner == len(c) && o.isConsistent(c) {
			o.cuts = append(o.cuts, c)
		}
		for ; owner < len(c) && c[owner] <= uint64(len(o.events[owner])); c[owner]++ {
			list(c, owner+1)
		}
	}
	list(counts{}, 0)
	slices.SortStableFunc(o.cuts, func(a, b counts) int { return int(a.size()) - int(b.size()) })
	for i, a := range o.cuts {
		for _, b := range o.cuts[i+1:] {
			if a.within(b) && !slices.ContainsFunc(o.after[a], func(between counts) bool { return between.within(b) }) {
				o.after[a] = append(o.after[a], b)
			}
		}
	}
	return o
}

func (o *oracle) isConsistent(c counts) bool {
	for owner, count := range c {
		for other := 0; count > 0 && other < len(c); other++ {
			if o.events[owner][count-1].Vector().Count(uint64(other)) > c[other] {
				return false
			}
		}
	}
	return !slices.ContainsFunc(o.messages, func(m parcel) bool { return m.direct && c.holds(m.send) != c.holds(m.receive) })
}

func (o *oracle) avoids(from counts, holds func(counts) bool, tried map[counts]bool) bool {
	if tried[from] || holds(from) {
		return false
	}
	tried[from] = true
	return len(o.after[from]) == 0 || slices.ContainsFunc(o.after[from], func(next counts) bool { return o.avoids(next, holds, tried) })
}

// A formula is a predicate's text, with its meaning in Go. A condition is 0 or 1.
type formula struct {
	text  string
	value func(counts) (number int, present bool)
}

func (f formula) holds(c counts) bool {
	v, present := f.value(c)
	return present && v == 1
}

func bit(truth bool) int {
	if truth {
		return 1
	}
	return 0
}

// A composer makes up formulas.
type composer struct {
	*oracle
	*rand.Rand
}

func (c composer) name(owner int) string {
	return fmt.Sprintf("goroutines(%q)", c.run.Goroutines[owner].ID())
}

// number is an arbitrary function of one goroutine's state, which at times is absent.
func (c composer) number(owner int) formula {
	table, cells := make([][]int, len(c.events[owner])+1), []string{}
	gaps := c.IntN(3) == 0
	for i := range table {
		if i > 0 && c.IntN(2) == 0 {
			table[i] = table[i-1]
		} else if !gaps || c.IntN(4) > 0 {
			table[i] = []int{c.IntN(4)}
		}
		cells = append(cells, fmt.Sprint(table[i]))
	}
	return formula{fmt.Sprintf("[%s][%s.events()]?.[0]", strings.Join(cells, ", "), c.name(owner)), func(at counts) (int, bool) {
		return append(table[at[owner]], 0)[0], table[at[owner]] != nil
	}}
}

func (c composer) compare(left, right formula) formula {
	operator := []string{"<", "<=", "==", "!=", ">=", ">"}[c.IntN(6)]
	return formula{"(" + left.text + " " + operator + " " + right.text + ")", func(at counts) (int, bool) {
		a, hasA := left.value(at)
		b, hasB := right.value(at)
		return bit(map[string]bool{"<": a < b, "<=": a <= b, "==": a == b, "!=": a != b, ">=": a >= b, ">": a > b}[operator]), hasA && hasB
	}}
}

func fixed(n int) formula {
	return formula{strconv.Itoa(n), func(counts) (int, bool) { return n, true }}
}

func (c composer) owner() int { return c.IntN(len(c.run.Goroutines)) }

func (c composer) local(owner int) formula { return c.compare(c.number(owner), fixed(1+c.IntN(2))) }

func arithmetic(left formula, operator string, right formula) formula {
	return formula{"(" + left.text + " " + operator + " " + right.text + ")", func(at counts) (int, bool) {
		a, hasA := left.value(at)
		b, hasB := right.value(at)
		return map[string]int{"+": a + b, "-": a - b, "*": a * b}[operator], hasA && hasB
	}}
}

func connect(operator string, parts ...formula) formula {
	var texts []string
	for _, part := range parts {
		texts = append(texts, part.text)
	}
	settling := bit(operator == "||")
	return formula{"(" + strings.Join(texts, " "+operator+" ") + ")", func(at counts) (int, bool) {
		all := true
		for _, part := range parts {
			v, present := part.value(at)
			all = all && present
			if present && v == settling {
				return v, true
			}
		}
		return 1 - settling, all
	}}
}

func (c composer) conjunction() formula {
	var parts []formula
	for _, owner := range c.Perm(len(c.run.Goroutines))[:2+c.IntN(len(c.run.Goroutines)-1)] {
		parts = append(parts, c.local(owner))
	}
	return connect("&&", parts...)
}

// tally counts goroutines or messages, by way of the language's own quantifiers.
func (c composer) tally() formula {
	kind := []trace.Kind{trace.Send, trace.Recv, trace.Lock, trace.Unlock}[c.IntN(4)]
	eachGoroutine := func(part func(had []history.Ref) int) func(counts) (int, bool) {
		return func(at counts) (total int, _ bool) {
			for owner := range c.run.Goroutines {
				total += part(c.events[owner][:at[owner]])
			}
			return total, true
		}
	}
	eachMessage := func(part func(parcel, counts) int) func(counts) (int, bool) {
		return func(at counts) (total int, _ bool) {
			for _, m := range c.messages {
				total += bit(at.holds(m.send) && !at.holds(m.receive)) * part(m, at)
			}
			return total, true
		}
	}
	switch c.IntN(6) {
	case 0:
		return formula{fmt.Sprintf("count(goroutines, .did(%q))", kind), eachGoroutine(func(had []history.Ref) int {
			return bit(len(had) > 0 && had[len(had)-1].Kind == kind)
		})}
	case 1:
		return formula{fmt.Sprintf("sum(goroutines, times(%q))", kind), eachGoroutine(func(had []history.Ref) int {
			return len(slices.DeleteFunc(slices.Clone(had), func(e history.Ref) bool { return e.Kind != kind }))
		})}
	case 2:
		return formula{"len(transit)", eachMessage(func(parcel, counts) int { return 1 })}
	case 3:
		return formula{"sum(filter(transit, .line > 20), .line - 20)", eachMessage(func(m parcel, _ counts) int { return m.send.Site.Line - 20 })}
	case 4:
		return formula{"count(transit, .line - 20 != main.events() % 3)", eachMessage(func(m parcel, at counts) int {
			return bit(m.send.Site.Line-20 != int(at[0]%3))
		})}
	}
	return formula{"len(map(transit, .id))", eachMessage(func(parcel, counts) int { return 1 })}
}

func (c composer) linear() formula {
	sum := c.number(c.owner())
	for range 1 + c.IntN(3) {
		next := c.number(c.owner())
		if c.IntN(3) == 0 {
			next = c.tally()
		} else if c.IntN(4) == 0 {
			next = arithmetic(fixed(c.IntN(3)), "*", next)
		}
		sum = arithmetic(sum, []string{"+", "-"}[c.IntN(2)], next)
	}
	return c.compare(sum, fixed(c.IntN(9)-2))
}

func (c composer) linked() formula {
	var stages []formula
	var texts []string
	var owners [][2]int
	for range 2 + c.IntN(2) {
		pair := [2]int{c.owner(), c.owner()}
		// A stage must not hold always, and so each needs a started goroutine.
		sides := [2]formula{}
		for i, owner := range pair {
			sides[i] = connect("&&", c.local(owner), formula{c.name(owner) + ".started()", func(at counts) (int, bool) { return bit(at[owner] > 0), true }})
		}
		stage := connect("||", sides[:]...)
		stages, texts, owners = append(stages, stage), append(texts, stage.text), append(owners, pair)
	}
	var ends []history.Ref
	for i, stage := range stages {
		var longer []history.Ref
		for _, e := range slices.Concat(c.events[owners[i][0]], c.events[owners[i][1]]) {
			var alone counts
			alone[e.Goroutine.Index] = e.Seq + 1
			if stage.holds(alone) && (i == 0 || slices.ContainsFunc(ends, func(end history.Ref) bool { return end.HappensBefore(e) })) {
				longer = append(longer, e)
			}
		}
		ends = longer
	}
	return formula{"before(" + strings.Join(texts, ", ") + ")", func(at counts) (int, bool) { return bit(slices.ContainsFunc(ends, at.holds)), true }}
}

func (c composer) mixed(depth int) formula {
	switch choice := c.IntN(8); {
	case depth > 0 && choice < 4:
		return connect([]string{"&&", "||"}[choice%2], c.mixed(depth-1), c.mixed(depth-1))
	case depth > 0 && choice == 4:
		inner := c.mixed(depth - 1)
		return formula{"!" + inner.text, func(at counts) (int, bool) {
			v, present := inner.value(at)
			return 1 - v, present
		}}
	case depth > 0 && choice == 5:
		inner := c.mixed(depth - 1)
		return formula{"none([0], " + inner.text + ")", func(at counts) (int, bool) { return bit(!inner.holds(at)), true }}
	}
	return []func() formula{c.conjunction, c.linear, c.linked, c.product, func() formula { return c.local(c.owner()) }}[c.IntN(5)]()
}

func (c composer) product() formula {
	return c.compare(arithmetic(c.number(c.owner()), "*", c.number(c.owner())), arithmetic(c.number(c.owner()), "+", fixed(3)))
}

func (o *oracle) countsOf(cut history.Cut) (c counts) {
	copy(c[:], cut)
	return c
}

func TestAgreesWithBruteForce(t *testing.T) {
	outcomes := map[string]int{}
	for seed := range uint64(60) {
		o := newOracle(t, seed, 10+int(seed%3)*5)
		c := composer{o, rand.New(rand.NewPCG(seed, 1))}
		shapes := map[string]func() formula{
			"conjunction": c.conjunction, "sum": c.linear, "linked": c.linked, "product": c.product,
			"disjunction": func() formula { return connect("||", c.local(c.owner()), c.local(c.owner())) },
			"tally":       func() formula { return c.compare(c.tally(), fixed(c.IntN(4))) },
			"guarded sum": func() formula { return connect("&&", c.linear(), c.local(c.owner())) },
			"mixed":       func() formula { return c.mixed(3) },
		}
		for _, shape := range slices.Repeat(slices.Sorted(maps.Keys(shapes)), 5) {
			var floor counts
			if c.IntN(4) == 0 {
				floor = o.cuts[c.IntN(len(o.cuts))]
			}
			possibly, definitely := o.check(t, shape, shapes[shape](), floor)
			outcomes[fmt.Sprint(shape, " ", possibly, " ", definitely)]++
		}
	}
	for _, shape := range []string{"conjunction", "sum", "product", "tally", "guarded sum", "mixed"} {
		for _, verdicts := range []string{"no no", "yes no", "yes yes"} {
			if outcomes[shape+" "+verdicts] < 5 {
				t.Errorf("too few cases of %s with the verdicts %s: %v", shape, verdicts, outcomes)
			}
		}
	}
}

func (o *oracle) check(t *testing.T, shape string, f formula, floor counts) (_, _ Verdict) {
	t.Helper()
	options := Options{From: o.run.Start(), Budget: time.Hour}
	for _, g := range o.run.Goroutines {
		options.From[g.Index] = floor[g.Index]
	}
	b := mustBind(t, o.run, f.text, options)
	var satisfying []counts
	truths := map[counts]bool{}
	for i, c := range o.cuts {
		truths[c] = f.holds(c)
		if truths[c] && floor.within(c) {
			satisfying = append(satisfying, c)
		}
		if i%7 == 0 {
			if got, err := b.At(func(g *history.Goroutine) uint64 { return c[g.Index] }); err != nil || got == Yes != truths[c] {
				t.Fatalf("%s\nin %v: got %v, %v", f.text, c, got, err)
			}
		}
	}
	possibly, err := b.Possibly()
	witness := o.countsOf(possibly.Witness)
	switch {
	case err != nil || possibly.Verdict != Verdict(bit(len(satisfying) > 0)):
		t.Fatalf("%s\nfrom %v: possibly is %+v, %v, and it holds in %d cuts", f.text, floor, possibly, err, len(satisfying))
	case possibly.Verdict == Yes && !slices.Contains(satisfying, witness):
		t.Fatalf("%s\nfrom %v: the witness %v is no consistent cut in which it holds", f.text, floor, witness)
	case (shape == "conjunction" || shape == "disjunction" || shape == "linked" || shape == "product") &&
		slices.ContainsFunc(satisfying, func(c counts) bool { return c != witness && c.within(witness) }):
		t.Fatalf("%s\nfrom %v: it holds before the witness %v", f.text, floor, witness)
	}
	definitely, err := b.Definitely()
	if want := !o.avoids(floor, func(c counts) bool { return truths[c] }, map[counts]bool{}); err != nil || definitely.Verdict != Verdict(bit(want)) {
		t.Fatalf("%s\nfrom %v: definitely is %+v, %v; want %v", f.text, floor, definitely, err, want)
	}
	if polynomial := shape == "conjunction" || shape == "disjunction" || shape == "linked"; polynomial && possibly.Visited+definitely.Visited > 0 {
		t.Fatalf("%s\ntook a search", f.text)
	}
	b.Explain(possibly.Witness)
	return possibly.Verdict, definitely.Verdict
}

func mustBind(t testing.TB, run *history.Run, text string, options Options) *Bound {
	t.Helper()
	p, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	b, err := p.Bind(run, options)
	if err != nil {
		t.Fatal(err)
	}
	return b
}
