package twin

import (
	"bytes"
	"go/build"
	"go/format"
	"io"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/base/twincheck"
	"github.com/ddgen/ddgen/internal/gotext"
)

var headers = []struct{ plain, marked string }{
	{"", "//go:build !ddgen\n\n"},
	{"// Package p.\n", "//go:build !ddgen\n\n// Package p.\n"},
	{"\n\n", "//go:build !ddgen\n\n\n\n"},
	{"// Licence.\n\n//go:build linux\n\n", "// Licence.\n\n//go:build linux && !ddgen\n\n"},
	{"/* Licence. */\n\n//go:build linux\n\n", "/* Licence. */\n\n//go:build linux && !ddgen\n\n"},
	{"/*\n//go:build windows\n*/\n", "//go:build !ddgen\n\n/*\n//go:build windows\n*/\n"},
	{"//go:build linux || arm\n\n", "//go:build (linux || arm) && !ddgen\n\n"},
	{"//go:build (linux || arm)\n\n", "//go:build ((linux || arm)) && !ddgen\n\n"},
	{"//go:build (linux)||(arm) \t\n", "//go:build ((linux)||(arm)) && !ddgen \t\n"},
	{"//go:build\t(linux || arm) && !js\n\n", "//go:build\t(linux || arm) && !js && !ddgen\n\n"},
	{"//go:build linux\n// +build linux\n\n", "//go:build linux && !ddgen\n// +build linux,!ddgen\n\n"},
	{"//go:build linux || arm\n// +build linux arm\n\n", "//go:build (linux || arm) && !ddgen\n// +build linux arm\n// +build !ddgen\n\n"},
	{"// +build linux\n// +build !js\n\n", "// +build linux\n// +build !js\n// +build !ddgen\n\n"},
	{"//+build linux\n\n", "//+build linux,!ddgen\n\n"},
	{"// +build windows\n", "//go:build !ddgen\n\n// +build windows\n"}, // with no blank line, it is no constraint
}

func built(t *testing.T, text []byte, tags ...string) bool {
	t.Helper()
	context := build.Context{GOOS: "linux", GOARCH: "amd64", BuildTags: tags, OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(text)), nil
	}}
	match, err := context.MatchFile("", "p.go")
	if err != nil {
		t.Fatal(err)
	}
	return match
}

func formatted(text []byte) bool {
	output, err := format.Source(text)
	return err == nil && bytes.Equal(output, text)
}

func TestMarkIsUndoneByteForByte(t *testing.T) {
	spellings := []func(string) string{
		func(text string) string { return text },
		func(text string) string { return strings.TrimSuffix(text, "\n") },
		func(text string) string { return gotext.ByteOrderMark + text },
		func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
	}
	for _, h := range headers {
		for _, spell := range spellings {
			plain, want := []byte(spell(h.plain+"package p\n\nvar v int\n")), spell(h.marked+"package p\n\nvar v int\n")
			marked := Mark(plain)
			switch {
			case string(marked) != want || string(Mark(marked)) != want:
				t.Errorf("Mark(%q) = %q, want %q", plain, marked, want)
			case !bytes.Equal(Unmark(marked), plain) || !bytes.Equal(Unmark(plain), plain):
				t.Errorf("Unmark(%q) = %q, want %q", marked, Unmark(marked), plain)
			case !built(t, marked) || built(t, marked, Tag):
				t.Errorf("%q is in the wrong build", marked)
			case formatted(plain) && !formatted(marked):
				t.Errorf("gofmt would change %q", marked)
			}
		}
	}
}

func TestUnmarkAfterAnEdit(t *testing.T) {
	got := Unmark([]byte("//go:build !ddgen && linux\n// +build !ddgen,linux\n\npackage p\n"))
	if want := "//go:build linux\n// +build linux\n\npackage p\n"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTwinTakesTheOriginalsPlace(t *testing.T) {
	const body = "package p\n\nconst text = `\n//go:generate kept\n`\n\n//go:generate dropped\n"
	for _, h := range headers {
		original := []byte(h.marked + body)
		made := Make(original, original)
		switch {
		case built(t, made) || !built(t, made, Tag):
			t.Errorf("%q is in the wrong build", made)
		case !Is(twincheck.Name("p_test.go"), made) || Is(twincheck.Name("p.go"), original):
			t.Errorf("%q is not told from its original", made)
		case !MadeFrom(made, original) || MadeFrom(made, append(original, '\n')):
			t.Errorf("%q does not know its original", made)
		case !bytes.Contains(made, []byte("kept")) || bytes.Contains(made, []byte("dropped")):
			t.Errorf("%q has the wrong go:generate text", made)
		case formatted(original) && !formatted(made):
			t.Errorf("gofmt would change %q", made)
		}
	}
}
