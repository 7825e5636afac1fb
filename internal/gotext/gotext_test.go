package gotext

import (
	"fmt"
	"go/parser"
	"go/token"
	"strings"
	"testing"
)

func TestApply(t *testing.T) {
	for want, edits := range map[string][]Edit{
		"abcd":   nil,
		"aXcYd":  {{3, 3, "Y"}, {1, 2, "X"}},
		"12abcd": {{0, 0, "1"}, {0, 0, "2"}},
		"XYd":    {{0, 3, "X"}, {1, 2, "Y"}},
	} {
		if got := Apply([]byte("abcd"), edits...); string(got) != want {
			t.Errorf("%v: got %q, want %q", edits, got, want)
		}
	}
}

func TestReplaceImports(t *testing.T) {
	text := []byte("package p\nimport (\n\tx `old/a`\n\t\"fmt\"\n)\nconst s = \"old/a\"\n")
	got := Apply(text, ReplaceImports(text, func(path string) string { return strings.Replace(path, "old", "new", 1) })...)
	if want := "package p\nimport (\n\tx \"new/a\"\n\t\"fmt\"\n)\nconst s = \"old/a\"\n"; string(got) != want {
		t.Errorf("got %q", got)
	}
}

func TestConstraints(t *testing.T) {
	for header, want := range map[string]string{
		"":                                     "0 <nil>",
		"//go:build a || b\r\n":                "1 a || b",
		"//go:build a\n// +build b\n\n":        "2 a",
		"// +build a b\n// +build c\n\n":       "2 (a || b) && c",
		"// +build a\n":                        "0 <nil>",
		"/* licence */\n// +build a\n\n":       "0 <nil>",
		"// +build a\n\n// +build b\n// doc\n": "1 a",
	} {
		fset := token.NewFileSet()
		file, err := parser.ParseFile(fset, "", header+"package p\n//go:build late\n", parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		lines, condition := Constraints(fset.File(file.FileStart), file)
		if got := fmt.Sprint(len(lines), " ", condition); got != want {
			t.Errorf("%q: got %s, want %s", header, got, want)
		}
		for _, line := range lines {
			if header[line.Start:line.End] != line.Comment {
				t.Errorf("%q: %+v has the wrong offsets", header, line)
			}
		}
	}
}
