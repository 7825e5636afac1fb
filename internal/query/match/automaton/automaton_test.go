package automaton_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/query/match/automaton"
)

// A machine is a pattern over the marks a and b, which a word spells as symbols.
type machine struct {
	*automaton.Automaton
	alphabet automaton.Alphabet
	work     int
}

func compile(t *testing.T, declarations, pattern string) *machine {
	t.Helper()
	file, err := model.Parse("test.model", declarations+"\nmodel M { main: "+pattern+" }")
	if err != nil {
		t.Fatal(err)
	}
	m := new(machine)
	m.Automaton = automaton.Compile(file.Models[0].Root.Body[0].Part.Pattern, &m.alphabet, func(work int) { m.work += work })
	return m
}

func (m *machine) spell(word string) (symbols []automaton.Symbol) {
	for _, name := range word {
		var fits []int32
		if k := slices.IndexFunc(m.alphabet.Atoms, func(a *model.Atom) bool { return a.Name.Text == string(name) }); k >= 0 {
			fits = append(fits, int32(k))
		}
		symbols = append(symbols, m.alphabet.Symbol(fits))
	}
	return symbols
}

func (m *machine) accepts(word string) bool {
	s := m.Start()
	for _, symbol := range m.spell(word) {
		s = m.Next(s, symbol)
		if s == nil {
			return false
		}
	}
	return s.Accepts
}

// bracket returns word with each instance of a behavior in brackets.
func (m *machine) bracket(word string) string {
	text, depth := "", 0
	m.Parse(m.spell(word), func(i int, context *automaton.Context, kept int) {
		text += strings.Repeat("]", depth-kept) + strings.Repeat("[", context.Depth()-kept) + word[i:i+1]
		depth = context.Depth()
	})
	return text + strings.Repeat("]", depth)
}

// randomPattern returns a pattern, the same for package regexp, and that for its beginnings.
func randomPattern(random *rand.Rand, depth int) (text, whole, beginning string) {
	if depth == 0 {
		atom := [][2]string{{"mark a", "a"}, {"mark b", "b"}, {"_", "."}, {"!mark a", "[^a]"}, {"nothing", "(?:)"}}[random.IntN(5)]
		return atom[0], atom[1], atom[1] + "?"
	}
	a, x, xs := randomPattern(random, depth-1)
	b, y, ys := randomPattern(random, random.IntN(depth))
	switch random.IntN(7) {
	case 0, 1:
		return "(" + a + "; " + b + ")", x + y, "(?:" + xs + "|" + x + ys + ")"
	case 2:
		return "(" + a + " | " + b + ")", "(?:" + x + "|" + y + ")", "(?:" + xs + "|" + ys + ")"
	case 3:
		return "prefix(" + a + ")", xs, xs
	}
	repeat := [][2]string{{"*", "*"}, {"+", "*"}, {"?", "{0}"}, {"{2}", "?"}, {"{1,3}", "{0,2}"}, {"{2,}", "*"}}[random.IntN(6)]
	return "(" + a + ")" + repeat[0], "(?:" + x + ")" + repeat[0], "(?:" + x + ")" + repeat[1] + xs
}

func TestAgreesWithRegexp(t *testing.T) {
	words := []string{""}
	for i := 0; len(words[i]) < 6; i++ {
		words = append(words, words[i]+"a", words[i]+"b")
	}
	random := rand.New(rand.NewPCG(1, 0))
	for range 1000 {
		text, expression, _ := randomPattern(random, 1+random.IntN(4))
		m, want := compile(t, "behavior B = "+text, "B"), regexp.MustCompile("^(?:"+expression+")$")
		repeated, wantRepeated := compile(t, "behavior B = "+text, "B*"), regexp.MustCompile("^(?:"+expression+")*$")
		for _, word := range words {
			if m.accepts(word) != want.MatchString(word) {
				t.Fatalf("%s on %q: got %v, unlike %s", text, word, m.accepts(word), want)
			}
			if !wantRepeated.MatchString(word) {
				continue
			}
			parsed := repeated.bracket(word)
			for instance := range strings.FieldsFuncSeq(parsed, func(r rune) bool { return r == '[' || r == ']' }) {
				if !want.MatchString(instance) {
					t.Fatalf("%s: %q was divided as %s, but %q is no instance", text, word, parsed, instance)
				}
			}
		}
	}
}

func TestParsePrefersAsRegexpDoes(t *testing.T) {
	const behaviors = "behavior A = mark a\nbehavior Run = mark a+\nbehavior Pair = A; mark b\n"
	for _, c := range [][3]string{
		{"A*", "aaa", "[a][a][a]"},
		{"Run*", "aaa", "[aaa]"},
		{"Run; A", "aaa", "[aa][a]"},
		{"(Pair | A | mark b)*", "abab", "[[a]b][[a]b]"},
		{"(A | Pair | mark b)*", "abab", "[a]b[a]b"},
		{"(A | Pair)*", "aab", "[a][[a]b]"},
		{"Pair{2}", "aba", "[[a]b][[a]]"},
	} {
		if got := compile(t, behaviors, c[0]).bracket(c[1]); got != c[2] {
			t.Errorf("%s on %s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

// The first patterns take a backtracking matcher exponential time. The last has an exponential deterministic automaton.
func TestWorkIsAtMostPatternTimesWord(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for _, size := range []int{25, 50, 100, 200} {
		var noise strings.Builder
		for range 10 * size {
			noise.WriteByte("ab"[random.IntN(2)])
		}
		for pattern, word := range map[string]string{
			"((A*)*)*; mark b":                      strings.Repeat("a", size),
			"(A | A | (A; A))+; mark b":             strings.Repeat("a", size),
			fmt.Sprintf("(A?){%d}; A{%[1]d}", size): strings.Repeat("a", size),
			fmt.Sprintf("...; A; _{%d}; ...", size): noise.String(),
		} {
			m := compile(t, "behavior A = mark a", pattern)
			m.bracket(word)
			if limit := 100 * size * len(word); m.work == 0 || m.work > limit {
				t.Errorf("%s on %d events took %d steps, want at most %d", pattern, len(word), m.work, limit)
			}
		}
	}
}
