package model_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/model"
)

const sound = "model M { Round { main: mark m } }\n"

var faults = [][2]string{
	{"", `1:1: expected a model`},
	{"modal M {}", `1:1: expected model, event, behavior, set, let, assert or partition, found "modal"; did you mean model?`},
	{"worker: send jobs", `1:1: expected model, event, behavior, set, let, assert or partition, found "worker"; parts and loops belong within`},
	{"package main", `1:1: expected model,`},
	{"model {", `1:7: expected a name for the model, found "{"`},
	{"model send {", `1:7: "send" is a word of the language`},
	{"model M {}", `1:9: expected a part in this block`},
	{"model M {\n\tmain: send a\n", `3:1: expected "}" to close the block of line 1`},
	{"model M { main send a }", `1:16: expected ":" after the goroutines`},
	{"model M { main: }", `1:17: expected an event such as send jobs, found "}"`},
	{"model M { main: sned a }", `1:17: unknown kind of event "sned"; did you mean send?`},
	{"model M { main: receive a }", `1:17: unknown kind of event "receive"; did you mean recv?`},
	{"model M { main: for { send a } }", `1:17: expected an event such as send jobs, found a loop`},
	{"model M { main: send a;\n recv b }", `2:2: expected goroutines and a colon before this event`},
	{"model M { main: <-a }", `1:17: expected "send NAME" or "recv NAME", found Go's arrow`},
	{"model M { main: send a recv b }", `1:24: expected ";", "|" or the end of the line, found "recv"`},
	{"model M { main: send a; worker: recv a }", `1:25: expected an event such as send jobs, found another part`},
	{"model M { main: (send a }", `1:25: expected ")" to close the parenthesis of line 1`},
	{"model M { main: send a{3,2} }", `1:24: expected the lesser number first`},
	{"model M { main: send a{99999999999999999999} }", `1:24: expected a number up to 1000000000`},
	{"model M { main: send a from b }", `1:24: only a recv has "from"`},
	{"model M { main: lock a where (1) }", `1:24: only a mark, a send and a recv have values`},
	{"model M { main: send a where (x > 1) }", `1:31: unknown name x; a message is called value`},
	{"model M { main: send a at main.go }", `1:35: expected a file and a line`},
	{"model M { main: send \"a }", `1:22: expected a string as in Go`},
	{"model M { größe: send é $ }", `1:25: expected ";", "|" or the end of the line, found "$"`},
	{"model M { either { main: go } }", `1:31: expected "or"`},
	{"model M { for { watch send } }", `1:17: watch and ignore belong directly within a model`},
	{"model M { for { require main: go } }", `1:17: require belongs directly within a model`},
	{"model M { require send a }", `1:24: expected ":" after the goroutines, as in: require`},
	{"/* model", `1:1: expected "*/"`},
	{"\xff\xfem\x00", `1:1: expected text in UTF-8`},
	{sound + sound, `2:7: M is already declared on line 1`},
	{"behavior Job = go\nmodel M { main: Jobs }", `2:17: unknown behavior or kind of event "Jobs"; did you mean Job`},
	{"behavior Job = go\nmodel M { Job }", `2:11: unknown event Job; it is a behavior`},
	{"event Round { main: go }\nmodel M { for Ruond }", `2:15: unknown event Ruond; did you mean Round?`},
	{"behavior A = go; A\nmodel M { main: A }", `1:18: A is declared in terms of itself`},
	{sound + "event A { A }", `2:11: A is declared in terms of itself`},
	{sound + "set A = main, A", `2:15: A is declared in terms of itself`},
	{sound + "assert Rond: true", `2:8: no model has an event, behavior or mark Rond; did you mean Round?`},
	{sound + "assert Round: evnts > 1", `2:15: Round has no evnts; did you mean events?`},
	{sound + "assert Round: events >", `2:23: expected a value, found the end`},
	{sound + "assert Round: precede(this, this)", `2:15: unknown function precede; did you mean precedes?`},
	{sound + "assert Round: now() > 0", `2:15: unknown function now`},
	{sound + "let Round.a = b\nlet Round.b = 1", `2:15: Round.b is not declared until line 3`},
	{sound + "let Round.index = 1", `2:5: index already has a meaning here`},
}

func TestFaults(t *testing.T) {
	for _, fault := range faults {
		if _, err := model.Parse("m", fault[0]); !strings.HasPrefix(fmt.Sprint(err), "m:"+fault[1]) {
			t.Errorf("%q\n got %v\nwant m:%s", fault[0], err, fault[1])
		}
	}
}

// doubling returns 60 declarations, each of which uses the one before twice.
func doubling(first, format string) string {
	for i := range 60 {
		first += fmt.Sprintf("\n"+format, i+1, i)
	}
	return first + "\n"
}

func TestLimits(t *testing.T) {
	for _, c := range [][2]string{
		{strings.Repeat(" ", 5<<20), "larger than 4 MiB"},
		{"model M { main: " + strings.Repeat("(", 100_000), "nested more than 100 deep"},
		{"model M " + strings.Repeat("{ for ", 100_000), "nested more than 100 deep"},
		{"model M { main: ((go{1000}){1000}){1000} }", "too large"},
		{doubling("behavior B0 = go", "behavior B%d = B%d; B%[2]d") + "model M { main: B30 }", "too large"},
		{doubling("event E0 { main: go }", "event E%d { E%d; E%[2]d }") + "model M { E30 }", "too large"},
		{doubling("set S0 = main", "set S%d = S%d, S%[2]d") + "model M { S60: go }", "too large"},
		{sound + "assert M: " + strings.Repeat("1+", 2000) + "1", "at most 2000 bytes"},
		{sound + "assert M: let a = 1; a == 1", "expected one expression"},
	} {
		if _, err := model.Parse("m", c[0]); !strings.Contains(fmt.Sprint(err), c[1]) {
			t.Errorf("%.60q: got %v, want %q", c[0], err, c[1])
		}
	}
}

// outline returns a pattern's operators and atoms.
func outline(p *model.Pattern) string {
	text := fmt.Sprint(p.Operator, p.Count)
	for _, a := range p.Atoms {
		text += fmt.Sprint(" ", a.Kind, " ", a.Name.Text)
	}
	for _, item := range p.Items {
		text += "(" + outline(item) + ")"
	}
	return text
}

func TestWaysToSaveAFile(t *testing.T) {
	const plain = "// a remark\nmodel M {\n\tmain: (\n\t\tsend s.jobs+ // more\n\t\trecv a | recv b\n\t)\n}\nassert M: events > 0\n"
	var want string
	for i, text := range []string{
		plain,
		"\uFEFF" + plain,
		strings.ReplaceAll(plain, "\n", "\r\n"),
		strings.ReplaceAll(plain, "\n", "\r"),
		strings.ReplaceAll(plain, "\n", " \t\n\n"),
		strings.ReplaceAll(plain, " ", "\u00a0"),
		strings.TrimSpace(plain),
	} {
		file, err := model.Parse("m", text)
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := outline(file.Models[0].Root.Body[0].Part.Pattern); i == 0 {
			want = got
		} else if got != want || len(file.Assertions) != 1 {
			t.Errorf("%q was read as %s, want %s", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, fault := range faults {
		f.Add(fault[0])
	}
	f.Add(sound + "let Round.n = len(m)\nassert Round: all(m.x, # > 0) && precedes(previous, this)\npartition m by x")
	f.Fuzz(func(t *testing.T, text string) {
		_, err := model.Parse("m", text)
		if fault, ok := errors.AsType[*model.Error](err); err != nil && (!ok || fault.At.Line < 1 || fault.At.Column < 1) {
			t.Fatalf("the error has no place: %v", err)
		}
	})
}

func FuzzQuote(f *testing.F) {
	for _, name := range []string{"jobs", "s.out[id + 1]", "ctx.Done()", "time.After(d)", "each", "TestA/b c", "a[//]", "\x1b", "\xff"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		file, err := model.Parse("m", "model M { main: send "+model.Quote(name)+" }")
		if name != "" && (err != nil || file.Models[0].Root.Body[0].Part.Pattern.Items[0].Atoms[0].Name.Text != name) {
			t.Fatalf("%s does not read back: %v", model.Quote(name), err)
		}
	})
}
