package explore

import (
	"os"
	"path/filepath"
	"testing"
)

func TestPatternSelectsAsPackageTestingDoes(t *testing.T) {
	for text, want := range map[string]string{
		"":               "^TestA$",
		"B":              "",
		"A/x/y":          "^TestA$/x/y",
		"A|B/x":          "^TestA$",
		"B/x|A/y|Test/z": "^TestA$/y|^TestA$/z",
		"(B|A)/(x|y)":    "^TestA$/(x|y)",
		`[/|(A]/x`:       "^TestA$/x",
		`B\|A`:           "",
	} {
		if p, err := parsePattern(text); err != nil || p.only("TestA") != want {
			t.Errorf("%q gives %q and %v, want %q", text, p.only("TestA"), err, want)
		}
	}
	if p, _ := parsePattern("A/x|B"); p.covers("TestA") || !p.covers("TestB") {
		t.Error("only a pattern with no slash covers a whole test")
	}
}

func TestLastMessage(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "b_test.go"), []byte("t.Error(x)\nt.Log(x)\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for output, want := range map[string]string{
		"--- FAIL: TestA (0.00s)\n    a_test.go:1: first\n    a_test.go:2: \n        \tError Trace: a\n        \tError: no\nFAIL\n": "a_test.go:2: no",
		"=== RUN   TestA\n    a_test.go:3: verbose\nnoise\n--- FAIL: TestA (0.00s)\nFAIL\n":                                         "a_test.go:3: verbose",
		"--- FAIL: TestA (0.00s)\n--- FAIL: TestB (0.00s)\n    a_test.go:4: another's\n":                                            "",
		"--- FAIL: TestA (0.00s)\n    b_test.go:1: wrong\n    b_test.go:2: tidying\n        up\n":                                   "b_test.go:1: wrong",
		"--- FAIL: TestAB (0.00s)\n    a_test.go:5: another's\n":                                                                    "",
	} {
		if got := lastMessage(output, []string{"TestA"}, dir); got != want {
			t.Errorf("got %q from %q, want %q", got, output, want)
		}
	}
}

func TestBaselineReadsWhatEditorsSave(t *testing.T) {
	const text = "\uFEFF# ours\r\n\r\n  0123456789ABCDEF\tleak\r\nfedcba9876543210"
	path := filepath.Join(t.TempDir(), "known.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	baseline, err := ReadBaseline(path, false)
	if err != nil || len(baseline.Accepted) != 2 || !baseline.Accepted["0123456789abcdef"] {
		t.Fatalf("got %+v and %v", baseline, err)
	}
	f := new(Finding)
	f.Fingerprint, f.Kind, f.Title = "1111111111111111", Spin, "it spins"
	if err := baseline.Accept([]*Finding{f}); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(path); string(got) != text+"\r\n1111111111111111 spin: it spins\r\n" {
		t.Errorf("the file is now %q", got)
	}
}
