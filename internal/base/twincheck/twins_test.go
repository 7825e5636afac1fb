package twincheck

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestFaults(t *testing.T) {
	const source, plain = "package p\n\nvar c = make(chan int, 1)\n", "package p\n\nconst size = 1\n"
	const gone = "-"
	for name, test := range map[string]struct {
		edits         map[string]string
		tests, tested bool
		want          string // the first three words of each fault
	}{
		"nothing":                 {},
		"same length":             {edits: map[string]string{"a.go": strings.Replace(source, "1", "2", 1)}, want: "a.go has changed"},
		"line ends":               {edits: map[string]string{"a.go": strings.ReplaceAll(source, "\n", "\r\n"), "plain.go": strings.ReplaceAll(plain, "\n", "\r\n")}},
		"lone carriage return":    {edits: map[string]string{"a.go": source + "\r"}, want: "a.go has changed"},
		"file without a twin":     {edits: map[string]string{"plain.go": source}, want: "plain.go has changed"},
		"removed":                 {edits: map[string]string{"a.go": gone, "plain.go": gone}, want: "a.go has been, plain.go has been"},
		"removed with its twin":   {edits: map[string]string{"a.go": gone, "a.go.ddgen.go": gone}},
		"renamed":                 {edits: map[string]string{"a.go": gone, "b.go": source}, want: "a.go has been, b.go has no"},
		"twin removed":            {edits: map[string]string{"a.go.ddgen.go": gone}, want: "a.go has no"},
		"new":                     {edits: map[string]string{"b_plan9.go": source}, want: "b_plan9.go has no"},
		"in no build":             {edits: map[string]string{"_b.go": source, ".b.go": source, "b.txt": "", "script.go": "// Licence\n\n//go:build ignore\n\n" + source}},
		"now ignored":             {edits: map[string]string{"a.go": "//go:build ignore\n\n" + source}, want: "a.go has changed"},
		"rewritten by ddgen run":  {edits: map[string]string{"plain.go": `package p; import _ "github.com/ddgen/ddgen/rt"`}},
		"test, in the program":    {edits: map[string]string{"a_test.go": plain, TestCheckFile: gone}},
		"test, left to the other": {edits: map[string]string{"a_test.go": plain}, tested: true},
		"test":                    {edits: map[string]string{"a_test.go": plain, "a.go": plain}, tests: true, want: "a_test.go has changed"},
		"first test":              {edits: map[string]string{"a_test.go.ddgen_test.go": gone, TestCheckFile: gone}, tested: true, want: "a_test.go has no"},
	} {
		folder := fstest.MapFS{}
		for _, files := range []map[string]string{{
			CheckFile: "", TestCheckFile: "", "plain.go": plain, "a.go": source, "a_test.go": source,
			"a.go.ddgen.go": Origin([]byte(source)), "a_test.go.ddgen_test.go": Origin([]byte(source)),
		}, test.edits} {
			for name, text := range files {
				folder[name] = &fstest.MapFile{Data: []byte(text)}
				if text == gone {
					delete(folder, name)
				}
			}
		}
		p := Package{Tests: test.tests, Plain: map[string]string{"plain.go": Digest([]byte(plain))}}
		var got []string
		for _, fault := range p.faults(folder, test.tested) {
			got = append(got, strings.Join(strings.Fields(fault)[:3], " "))
		}
		if strings.Join(got, ", ") != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
