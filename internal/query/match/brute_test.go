package match

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/logging/trace"
)

// A sketch is a random statement, as model text and as what the brute force needs of it.
type sketch struct {
	text  string
	form  model.Form // Act stands for a step
	count model.Count
	body  []*sketch
	parts []sketchedPart
}

type sketchedPart struct {
	goroutines []int
	all        bool
	count      model.Count
	pattern    *regexp.Regexp // over the symbols of symbolOf
}

var sketchedAtoms = [][2]string{{"send a", "s"}, {"recv a", "r"}, {"send b", "S"}, {"recv b", "R"}, {"send", "[sS]"}, {"recv", "[rR]"}, {"_", "."}, {"!send b", "[^S]"}}

func symbolOf(o operation) string {
	symbol := o.kind.String()[:1]
	if o.pipe.name == "b" {
		return strings.ToUpper(symbol)
	}
	return symbol
}

func sketchPattern(random *rand.Rand, depth int) (text, expression string) {
	if depth == 0 {
		atom := sketchedAtoms[random.IntN(len(sketchedAtoms))]
		return atom[0], atom[1]
	}
	a, x := sketchPattern(random, depth-1)
	b, y := sketchPattern(random, random.IntN(depth))
	switch random.IntN(4) {
	case 0:
		return "(" + a + "; " + b + ")", x + y
	case 1:
		return "(" + a + " | " + b + ")", "(?:" + x + "|" + y + ")"
	}
	suffix := []string{"*", "+", "?", "{1,2}"}[random.IntN(4)]
	return "(" + a + ")" + suffix, "(?:" + x + ")" + suffix
}

func sketchStep(random *rand.Rand) *sketch {
	sets := [][]string{{"main", "worker", "helper"}, {"main, helper", "worker"}, {"main, worker, helper"}, {"worker"}, {"main"}}
	s := &sketch{form: model.Act}
	for _, set := range sets[random.IntN(len(sets))] {
		text, expression := sketchPattern(random, random.IntN(3))
		part := sketchedPart{pattern: regexp.MustCompile("^(?:" + expression + ")$"), count: model.Count{Max: model.Many}}
		for g, function := range functions {
			if strings.Contains(set, function) {
				part.goroutines = append(part.goroutines, g)
			}
		}
		quantifier := "any"
		switch random.IntN(8) {
		case 0:
			quantifier, part.all = "all", true
		case 1:
			quantifier, part.count.Min = "some", 1
		case 2:
			quantifier, part.count = "1", model.Count{Min: 1, Max: 1}
		}
		s.parts, s.text = append(s.parts, part), s.text+fmt.Sprintf("%s %s as Part: %s\n", quantifier, set, text)
	}
	s.text += "then\n"
	return s
}

func sketchBlock(random *rand.Rand, depth int) *sketch {
	block := &sketch{form: model.Event, text: "{\n"}
	for range 1 + random.IntN(2) {
		s := sketchStep(random)
		switch choice := random.IntN(4); {
		case depth == 0 || choice == 0:
		case choice == 1:
			s = &sketch{form: model.Either, body: []*sketch{sketchBlock(random, depth-1), sketchBlock(random, depth-1)}}
			s.text = "either " + s.body[0].text + " or " + s.body[1].text + "\n"
		default:
			counts := []model.Count{{Max: model.Many}, {Max: model.Many}, {Min: 1, Max: model.Many}, {Min: 2, Max: 3}}
			k := random.IntN(len(counts))
			s = &sketch{form: model.Loop, count: counts[k], body: []*sketch{sketchBlock(random, depth-1)}}
			s.text = "for " + []string{"", "", "1..", "2..3"}[k] + " Round " + s.body[0].text + "\n"
		}
		block.body, block.text = append(block.body, s), block.text+s.text
	}
	block.text += "}"
	return block
}

// sketchModel returns a model that watches every send and receive of every goroutine.
func sketchModel(random *rand.Rand) (*sketch, string) {
	root := sketchBlock(random, 2)
	return root, "model M {\nwatch send, recv\nany main, worker, helper: nothing\n" + root.text + "\n}\n"
}

// A frontier counts each goroutine's sends and receives that are taken.
type counts [4]int

// A bruteForce matches by trying every cut. It knows the network, and nothing of its trace.
type bruteForce struct {
	sequences [][]operation
	at        counts
	parts     []string // what each instance of Part took
}

func newBruteForce(n *network) *bruteForce {
	b := new(bruteForce)
	for _, events := range n.sequences {
		b.sequences = append(b.sequences, slices.DeleteFunc(slices.Clone(events), func(o operation) bool { return o.kind == trace.Lock }))
	}
	return b
}

// allows reports whether a step may take all up to a cut.
func (b *bruteForce) allows(s *sketch, cut counts) bool {
	for g, events := range b.sequences {
		var word string
		for _, o := range events[b.at[g]:cut[g]] {
			isItsSend := func(send operation) bool { return send.kind == trace.Send && send.pipe == o.pipe && send.nth == o.nth }
			word += symbolOf(o)
			if o.kind == trace.Recv && !slices.ContainsFunc(b.sequences[o.pipe.from][:cut[o.pipe.from]], isItsSend) {
				return false
			}
		}
		if word != "" && !slices.ContainsFunc(s.parts, func(p sketchedPart) bool { return slices.Contains(p.goroutines, g) && p.pattern.MatchString(word) }) {
			return false
		}
	}
	return true
}

func (b *bruteForce) step(s *sketch) bool {
	greatest, size := b.at, func(f counts) int { return f[0] + f[1] + f[2] + f[3] }
	var try func(cut counts, g int)
	try = func(cut counts, g int) {
		if g == len(cut) {
			if size(cut) > size(greatest) && b.allows(s, cut) {
				greatest = cut
			}
			return
		}
		for ; cut[g] <= len(b.sequences[g]); cut[g]++ {
			try(cut, g+1)
		}
	}
	try(b.at, 0)
	for _, p := range s.parts {
		var took []string
		for _, g := range p.goroutines {
			if greatest[g] > b.at[g] {
				took = append(took, fmt.Sprint(idOf(g), ":", b.sequences[g][b.at[g]].place, "-", b.sequences[g][greatest[g]-1].place))
			}
		}
		want, most := p.count, len(took)
		if p.all {
			want = model.Count{Min: len(p.goroutines), Max: len(p.goroutines)}
		}
		if p.pattern.MatchString("") {
			most = len(p.goroutines)
		}
		if most < want.Min || len(took) > want.Max {
			return false
		}
		b.parts = append(b.parts, strings.Join(took, " "))
	}
	b.at = greatest
	return true
}

func (b *bruteForce) match(s *sketch) bool {
	before := *b
	switch s.form {
	case model.Act:
		return b.step(s)
	case model.Either:
		return slices.ContainsFunc(s.body, func(alternative *sketch) bool {
			*b = before
			return b.match(alternative)
		})
	case model.Loop:
		for rounds := range s.count.Max {
			if matched := b.match(s.body[0]); !matched || b.at == before.at {
				*b = before
				return matched || rounds >= s.count.Min
			}
			before = *b
		}
		return true
	}
	return !slices.ContainsFunc(s.body, func(inner *sketch) bool { return !b.match(inner) })
}

func (b *bruteForce) matchesAll(s *sketch) bool {
	return b.match(s) && b.at == counts{len(b.sequences[0]), len(b.sequences[1]), len(b.sequences[2]), len(b.sequences[3])}
}

func TestAgreesWithBruteForce(t *testing.T) {
	verdicts := map[bool]int{}
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 1))
		n := randomNetwork(random, 2+random.IntN(7), true)
		run := n.record(t, random)
		for range 60 {
			root, text := sketchModel(random)
			brute := newBruteForce(n)
			want := brute.matchesAll(root)
			result, report := mustMatch(t, run, text)
			verdicts[want]++
			if report.Matched != want {
				t.Fatalf("seed %d: matched is %v, but by brute force %v\n%v\n%s", seed, report.Matched, want, n.sequences, text)
			}
			if !want {
				requireBlame(t, result, report, text)
				continue
			}
			var parts []string
			for _, i := range result.all("Part") {
				var took []string
				for _, s := range i.Spans() {
					took = append(took, fmt.Sprint(s.Goroutine.Process.Local(s.Goroutine.ID()), ":", s.First, "-", s.Last))
				}
				parts = append(parts, strings.Join(took, " "))
			}
			if !slices.Equal(parts, brute.parts) {
				t.Fatalf("seed %d: the parts took %q, but by brute force %q\n%v\n%s", seed, parts, brute.parts, n.sequences, text)
			}
		}
	}
	t.Log(verdicts)
	if verdicts[true] < 300 || verdicts[false] < 300 {
		t.Errorf("the verdicts are too one-sided to show much: %v", verdicts)
	}
}

// requireBlame requires that a mismatch is never bare: it blames a goroutine at a line, or a count.
func requireBlame(t *testing.T, result *Result, report *Report, text string) {
	t.Helper()
	m := report.Mismatches[0]
	blamed := slices.ContainsFunc(m.Groups, func(g *Group) bool { return g.Status.isFault() && (g.Found != nil || g.After != nil) })
	if !blamed && !slices.ContainsFunc(m.Reasons, func(reason string) bool { return strings.Contains(reason, "to take part") }) {
		t.Fatalf("the mismatch blames nothing:\n%s\n%s", textOfReport(t, report), text)
	}
	for goroutine, s := range result.trees[0].mismatch.outcomes {
		if s.status == Unexpected && slices.ContainsFunc(s.expectations, func(h expectation) bool { return h.fits(goroutine.symbols[s.next]) }) {
			t.Fatalf("what %s did is among what was expected:\n%s\n%s", goroutine.ID(), textOfReport(t, report), text)
		}
	}
	if _, err := result.Find(m.Path); err != nil {
		t.Fatalf("the mismatch's path: %v\n%s", err, text)
	}
}

func textOfReport(t *testing.T, report *Report) string {
	t.Helper()
	var text strings.Builder
	if err := (&Answer{Report: report}).WriteText(&text, false); err != nil {
		t.Fatal(err)
	}
	return text.String()
}
