// Package expressiontest makes up expressions and asks Go's compiler what they mean.
package expressiontest

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

//go:embed values.go
var valuesSource string

// A Case is a condition on msg, the [Sample]. In Go it is true, or it panics.
type Case struct {
	Text   string
	Panics bool
}

// chosen are the expressions that chance would seldom come upon.
var chosen = []string{
	`7 / 2`, `7 / 2.0`, `-7 % 3`, `msg.Int / 2.0`, `msg.Whole / 2`, `msg.Int ^ 2`, `1 | 2 ^ 3 & 4 &^ 5 << 1`, `-msg.Int >> 1`, `msg.Int8 / -1`,
	`0.1 + 0.2 == 0.3`, `1 << 100 >> 98`, `-9223372036854775808 / -2`, `msg.Int64 == 9007199254740992`, `msg.Int64 == 9007199254740993.0`,
	`1<<msg.Count > 0`, `1<<msg.Count == msg.Uint64/2+1`, `uint8(1<<msg.Int) + 1<<msg.Int`, `1.0<<msg.Uint + msg.Int8`, `msg.Ints[1<<msg.Zero]`, `msg.Ints[1.0]`,
	`1 << msg.Negative`, `msg.Int / msg.Zero`, `1/-(msg.Whole-7) < 0`, `msg.Zero != 0 && 1/msg.Zero > 0`, `msg.Bool || msg.Ints[9] > 0`,
	`int(msg.Float64)`, `0x1p-2`, `0o17 + 017 + 0b11 + 0X_f + 1_0`, `09.5`, `1.e2`, `.5`, `'\x41' + '\u00e9' + '\''`, `"\101\xff\u00e9\t"`, "`a\\n`",
	`string(rune(233))`, `string(msg.Bytes)`, `len([]rune(msg.String))`, `[]byte(msg.String)[1]`, `msg.Broken[1]`, `msg.String[1:2]`, `msg.Ints[msg.Negative]`,
	`msg.Stock["bolts"]`, `msg.Stock["$"]`, `msg.NoStock["a"] + len(msg.NoStock)`, `msg.Names[200] + msg.Names[1]`, `msg.Bases[7].ID + msg.Bases[8].ID`,
	`msg.Bases[8].Tags == nil`, `msg.Ratios[7] + msg.Ratios[0.5]`, `msg.NoInts == nil`, `msg.NoInts[0]`, `msg.Ints[:0] == nil`, `msg.NoStock != nil`,
	`msg.ID * 2`, `msg.Base.Tags[0]`, `msg.Pair == msg.OtherPair`, `msg.Pair[0] * 2`, `msg.P == msg.SameP`, `msg.P == msg.OtherP`, `(*msg.SameP).ID`, `msg.NoP.ID`,
	`msg.P == msg.NoP`, `msg.Any == 3`, `msg.Any == int64(3)`, `msg.Any == "a"`, `msg.Text == "a"`, `msg.Text != msg.Any`, `msg.Any.(int64) / 2`, `msg.Any.(int)`,
	`msg.NoAny == nil`, `msg.NoAny == msg.NoAny`, `msg.NoAny == 0`, `msg.HeldNil == nil`, `min(1, 2.5)`, `max(1, 2, msg.Uint8) + 100`, "msg.Int /* seven */ < 8 == true",
}

// BeyondGo are true conditions on msg, the [Sample], that use what the language adds to Go.
// Like the [Cases], they must hold both in the tool and in a program.
var BeyondGo = []string{
	`5 not in 1..3 && msg.Int in [6, 7] && msg.Uint8 in 199..201`, `not (msg.Int > 7) and (msg.Int > 7 or true)`, `1 < msg.Int + 1 <= 8`, `2 ** 3 ** 2 == 512`,
	`(msg.Bool ? 1 : 1/msg.Zero) == 1`, `if msg.Int > 7 { false } else if msg.Bool { true } else { false }`, `let n = msg.Int; (let n = n + 1; n) == n + 1`,
	`'ab' == "ab"`, `msg.Ints[-1] == 2`, `msg.Ints[-2:] == [1, 2]`, `msg.Stock.nuts == 11`, `msg.Stock == msg.Stock && msg.Stock != msg.NoStock && msg.Base != *msg.P`,
	`(msg.Stock["bolts"] ?? 5) == 5`, `msg.Stock["nuts"] ?? 5 > 10`, `(msg.NoP.ID ?? -1) == -1`, `msg.NoP?.Tags[0] == nil`, `(msg.Ints[9] ?? 1) == 1`,
	`(msg.Any.(int) ?? 1) == 1 && (msg.Text.ID ?? 1) == 1 && (msg.NoP ?? msg.P).ID == 4`, `msg.Any > 2 && msg.Any + 1 == 4 && msg.Text + "b" == "ab"`,
	`"nuts" in msg.Stock && 200 in msg.Names && 1 not in msg.Names && keys(msg.Names) == [200] && values(msg.Names) == ["high"] && keys(msg.Stock) == ["$", "nuts"]`,
	`all(msg.Ints, # < 4) && any(msg.Ints, { # == 1 }) && none(msg.NoInts, true) && one(msg.Ints, # > 2) && count(msg.Ints, # > 1) == 2`,
	`filter(msg.Ints, # > 1) == [3, 2] && map([msg.P], .ID) == [4] && any([1, 0], 1/# == 1) && any(values(msg.Bases), .ID == 9)`,
	`any([1, 2], msg.Uint8 + 50*# == 44) && map([7], -# / 2) == [-3] && map([7], ^#) == [-8] && map([1], # / 2.0) == [0.5] && map([1], # << 2) == [4]`,
	`sum([msg.Uint8, msg.Uint8]) == 400 && sum([msg.Uint64, -1]) == msg.Uint64 - 1 && sum([1, 0.5]) == 1.5 && sum(msg.Ints) == 6`,
	`sum([math.MaxInt64, 1, -2]) == math.MaxInt64 - 1 && sum([msg.Negative, 1]) == -6`,
	`min(msg.Ints) == 1 && max(msg.NoInts) == nil && mean(msg.Ints) == 2 && median([1, 2, 3, 9]) == 2.5 && abs(msg.Negative) == 7 && floor(msg.Float64) == -3`,
	`sort(msg.Ints) == [1, 2, 3] && sort(msg.Ints, "desc") == reverse(1..3) && first(msg.Ints) == 3 && last(take(msg.Ints, 2)) == 1`,
	`get(msg.Ints, 9) == nil && get(msg.Stock, "nuts") == 11 && get(msg.Names, 1) == nil`,
	`uniq(concat(msg.Ints, [1])) == msg.Ints && flatten([[1], [[2]]]) == [1, 2] && type(msg.Text) == "string" && type(msg.Uint) == "uint"`,
	`upper(trim(" a ")) + repeat("b", 2) == "Abb" && join(split("a,b", ","), "+") == replace("a-b", "-", "+") && indexOf(msg.String, "l") == 3`,
	`msg.String contains "é" && msg.String startsWith "h" && msg.String not endsWith "h" && strings.HasPrefix(msg.String, "hé") && join(msg.Tags) == "a"`,
	`int("12") == 12 && float("0.5") == 0.5 && string(0.5) == "0.5" && strconv.Itoa(msg.Int) == "7" && string(filter(msg.Bytes, # < 128)) == "!"`,
}

// leaves are the simplest expressions of each type that has more than its field.
var leaves = map[string][]string{
	"int":     {"msg.Zero", "msg.Negative", "msg.Count", "len(msg.String)", "msg.Stock[msg.String]", "msg.Ints[msg.Uint-1]"},
	"uint8":   {"msg.String[1]", "msg.Bytes[0]"},
	"float64": {"msg.Whole"},
	"string":  {"msg.Broken", `""`, `"h\u00e9"`, "msg.String[1:]", "msg.String[:msg.Int]", "msg.Names[msg.Uint8]"},
}

var (
	integers  = strings.Fields("int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64")
	numbers   = append(strings.Fields("float32 float64"), integers...)
	constants = strings.Fields("0 1 2 3 7 0x7f 0b101 010 1_000 'a' 2.0 0.1 1e3 9007199254740993 (1<<62)")
)

type composer struct{ *rand.Rand }

func (c composer) pick(choices ...string) string { return choices[c.IntN(len(choices))] }

// of returns an expression that is likely to have a type. It leaves out parentheses, so that precedence counts.
func (c composer) of(kind string, depth int) string {
	inner := func() string { return c.of(kind, depth-1) }
	isFloat := strings.HasPrefix(kind, "float")
	switch choice := c.IntN(10); {
	case kind == "bool" && choice < 3 && depth > 0:
		return c.pick("", "!") + "(" + inner() + c.pick(" && ", " || ") + inner() + ")"
	case kind == "bool":
		compared := c.pick(append(numbers, "string")...)
		return c.of(compared, depth-1) + c.pick(" == ", " != ", " < ", " <= ", " > ", " >= ") + c.of(compared, depth-1)
	case depth <= 0 && choice < 4 && kind != "string":
		return c.pick(constants...)
	case depth <= 0:
		return c.pick(append(leaves[kind], "msg."+strings.ToUpper(kind[:1])+kind[1:])...)
	case choice == 0:
		return c.pick("min(", "max(") + inner() + ", " + inner() + ")"
	case kind == "string":
		return inner() + " + " + inner()
	case choice == 1 && isFloat:
		return kind + "(" + c.of(c.pick(numbers...), depth-1) + ")"
	case choice == 1: // Go leaves open what becomes of a float that is out of range
		return kind + "(" + c.of(c.pick(integers...), depth-1) + ")"
	case choice == 2:
		return c.pick("-", "+", "^") + "(" + inner() + ")"
	case isFloat: // the conversion keeps a compiler from fusing two operations
		return kind + "(" + inner() + c.pick(" + ", " - ", " * ", " / ") + inner() + ")"
	case choice == 3:
		return inner() + c.pick(" << ", " >> ") + c.pick("1", "7", "msg.Uint", "msg.Int", "msg.Count", "msg.Uint8")
	}
	return inner() + " " + c.pick("+", "-", "*", "/", "%", "&", "|", "^", "&^") + " " + inner()
}

// compose returns the chosen expressions and many others that compile.
func compose(t testing.TB, source string) (texts []string) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "values.go", source, 0)
	if err != nil {
		t.Fatal(err)
	}
	scope, err := new(types.Config).Check("main", files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	const count = 1500
	c := composer{rand.New(rand.NewPCG(1, 2))}
	for texts = append(texts, chosen...); len(texts) < count; {
		text := c.of(c.pick(append(numbers, "bool", "bool", "bool", "string")...), 1+c.IntN(3))
		if _, err := types.Eval(files, scope, token.NoPos, "any("+text+")"); err == nil {
			texts = append(texts, text)
		}
	}
	return texts
}

// oracle prints, for each expression, a condition that holds of it. X stands for the expression.
const oracle = `package main

import "fmt"

func tell(f func() any) {
	defer func() {
		if recover() != nil {
			fmt.Println()
		}
	}()
	switch v := f(); fmt.Sprint(v) {
	case "NaN":
		fmt.Println("(X) != (X)")
	case "+Inf", "-Inf":
		fmt.Printf("(X) / 2 == (X) && %c(X) > 0\n", fmt.Sprint(v)[0])
	default:
		switch v.(type) {
		case string:
			fmt.Printf("(X) == %+q\n", v)
		case float32, float64:
			fmt.Printf("%T(X) == %[1]v\n", v)
		default:
			fmt.Printf("(X) == %v\n", v)
		}
	}
}

func main() {
	for _, f := range expressions {
		tell(f)
	}
}

var expressions = []func() any{
`

// Cases returns the same ones each time. It builds and runs one program.
func Cases(t testing.TB) []Case {
	source := strings.Replace(valuesSource, "package expressiontest", "package main", 1) + "\nvar msg = Sample()\n"
	texts, program, dir := compose(t, source), oracle, t.TempDir()
	for _, text := range texts {
		program += fmt.Sprintf("func() any { return %s },\n", text)
	}
	for name, content := range map[string]string{"go.mod": "module oracle\ngo 1.26\n", "values.go": source, "main.go": program + "}\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.Command("go", "run", "-trimpath", ".")
	command.Dir = dir
	output, err := command.CombinedOutput()
	conditions := strings.Split(string(output), "\n")
	if err != nil || len(conditions) != len(texts)+1 {
		t.Fatalf("%v\n%s", err, output)
	}
	cases := make([]Case, len(texts))
	for i, text := range texts {
		cases[i] = Case{Text: strings.ReplaceAll(conditions[i], "(X)", "("+text+")")}
		if conditions[i] == "" {
			cases[i] = Case{Text: "(" + text + ") == (" + text + ")", Panics: true}
		}
	}
	return cases
}
