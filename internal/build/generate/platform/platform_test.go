package platform

import (
	"fmt"
	"testing"
)

func TestBuilds(t *testing.T) {
	host := Build{GOOS: "linux", GOARCH: "arm64", Language: "go1.26"}
	for _, c := range []struct{ name, text, want string }{
		{"a.go", "package p", "[linux/amd64 linux/arm64 with cgo darwin/arm64 windows/amd64]"},
		{"a_windows.go", "package p", "[windows/amd64]"},
		{"a.go", "//go:build plan9 && (a && b || c)\n\npackage p", "[plan9/amd64 -tags c]"},
		{"a.go", "package p\nimport \"C\"", "[linux/arm64 with cgo]"},
		{"a_darwin.go", "package p\nimport \"C\"", "[]"},
		{"a.go", "//go:build ignore\n\npackage p", "[]"},
		{"a.go", "//go:build go1.27\n\npackage p", "[]"},
	} {
		if got := fmt.Sprint(Read(c.name, []byte(c.text)).Builds(host)); got != c.want {
			t.Errorf("%s, %q: got %s, want %s", c.name, c.text, got, c.want)
		}
	}
}

func TestAnyOf(t *testing.T) {
	twin := func(name, condition string) *File { return Read(name, []byte("//go:build "+condition+"\n\npackage p")) }
	for want, twins := range map[string][]*File{
		"ddgen": {twin("a_linux.go", "ddgen"), twin("b.go", "ddgen")},
		"(ddgen && linux && arm) || (ddgen && x)": {twin("a_linux_arm.go", "ddgen"), twin("b.go", "ddgen && x"), twin("c.go", "ddgen && x")},
	} {
		if got := AnyOf(twins).String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
