package build

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/build/cmdline"
	"github.com/ddgen/ddgen/internal/run/launch"
)

// cgoModule writes the module example.com/app. It skips the test where no C code could be found to compute.
func cgoModule(t *testing.T, files cache.Files) (dir string) {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("needs Linux on amd64 or arm64")
	}
	if strings.TrimSpace(outputIn(t, ".", "go", "env", "CGO_ENABLED")) != "1" {
		t.Skip("needs a C compiler")
	}
	dir = t.TempDir()
	files["go.mod"] = []byte("module example.com/app\n\ngo 1.24\n")
	if err := files.Write(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func outputIn(t *testing.T, dir string, words ...string) string {
	t.Helper()
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Stderr = dir, t.Output()
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%q: %v", words, err)
	}
	return string(output)
}

func cgoFile(name, c, goCode string) []byte {
	return fmt.Appendf(nil, "package %s\n\n/*\n%s\n*/\nimport \"C\"\n\n%s\n", name, c, goCode)
}

func TestWhichCOnlyComputes(t *testing.T) {
	const (
		headers = "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <time.h>\n#include <unistd.h>\n"
		// A symbol of another package is missing when cgo links this one for a trial.
		borrows = "#cgo LDFLAGS: -Wl,--unresolved-symbols=ignore-all\n"
		library = "#cgo LDFLAGS: ${SRCDIR}/../library.a\n"
	)
	systemCall := map[string]string{"amd64": "syscall", "arm64": "svc #0"}[runtime.GOARCH]
	tests := []struct{ name, c, goCode, cpp, doubt string }{
		{name: "plain", c: "int twice(int n) { return 2*n; }", goCode: `var _, _ = C.twice(1), C.CString("")`},
		{name: "libc", c: `#cgo CFLAGS: -D_FORTIFY_SOURCE=2 -fstack-protector-all
			#cgo LDFLAGS: -lm
			char *show(float x) { char text[20]; snprintf(text, 20, "%f", sinf(x)); return strdup(text); }`, goCode: "var _, _ = C.sqrt(2)"},
		{name: "callback", goCode: "//export Back\nfunc Back() {}"},
		{name: "constant", c: "int mask(int n) { return n ^ 0x050f050f; }"},
		{name: "containers", cpp: `#include <iostream>
			#include <map>
			#include <stdexcept>
			#include <vector>
			int count(int n) {
				try { std::vector<std::string> v(n); std::map<int, std::string> m; m[n] = v.at(2) + "x"; throw std::runtime_error("x"); }
				catch (std::exception &) { return 1; }
			}`},
		{name: "friend", c: borrows + "int twice(int); int four(int n) { return twice(twice(n)); }"},
		{name: "idlelibrary", c: library + "void *make(int n) { return malloc(n); }"},

		{name: "clock", c: "long now(void) { return time(0); }", doubt: "needs time"},
		{name: "direct", goCode: "var _ = C.getenv(nil)", doubt: "needs getenv"},
		{name: "address", goCode: "var _ = C.getpid", doubt: "needs getpid"},
		{name: "prints", c: "#cgo CFLAGS: -D_FORTIFY_SOURCE=2\n" + `void say(int n) { printf("%d", n); }`, doubt: "printf"},
		{name: "stream", cpp: "#include <iostream>\nvoid tell(int n) { std::cout << n; }", doubt: "_ZSt4cout"},
		{name: "raw", c: `void trap(void) { __asm__ volatile("` + systemCall + `"); }`, doubt: "has the instruction s"},
		{name: "second", c: borrows + "long now(void); long later(void) { return now() + 1; }", doubt: "uses clock"},
		{name: "third", c: borrows + "long later(void); long latest(void) { return later() + 1; }", doubt: "uses second"},
		{name: "overridden", c: "__attribute__((weak)) long now(void) { return 0; }", doubt: "uses clock"},
		{name: "usedlibrary", c: library + "int hidden(void); int reveal(void) { return hidden(); }", doubt: "needs hidden"},
		{name: "replaced", c: library + "int draw(unsigned *seed) { return rand_r(seed); }", doubt: "needs rand_r"},
		{name: "lto", c: "#cgo CFLAGS: -flto\nlong then(void) { return time(0); }", doubt: ".o: "},
	}
	files := cache.Files{"library/library.c": []byte("int hidden(void) { return 1; }\nint rand_r(unsigned *seed) { return 4; }\n")}
	for _, test := range tests {
		files[test.name+"/p.go"] = cgoFile("p", headers+test.c, test.goCode)
		if _, err := exec.LookPath("g++"); err == nil && test.cpp != "" {
			files[test.name+"/p.cc"] = []byte(test.cpp)
		}
	}
	dir := cgoModule(t, files)
	outputIn(t, dir, append(strings.Fields(outputIn(t, dir, "go", "env", "CC")), "-c", "library/library.c")...)
	outputIn(t, dir, "ar", "rcs", "library.a", "library.o")

	linked := map[string]*cgoPackage{}
	for line := range strings.Lines(outputIn(t, dir, "go", "list", "-export", "-f={{.ImportPath}} {{.Export}}", "./...")) {
		importPath, archive, _ := strings.Cut(strings.TrimSpace(line), " ")
		linked[filepath.Base(importPath)] = readCgoPackage(archive)
	}
	doubts := cgoDoubts(linked)
	for _, test := range tests {
		switch doubt := doubts[test.name]; {
		case test.cpp != "" && files[test.name+"/p.cc"] == nil:
			t.Logf("%s needs a C++ compiler", test.name)
		case linked[test.name] == nil:
			t.Errorf("%s was not compiled", test.name)
		case (doubt == nil) != (test.doubt == "") || doubt != nil && !strings.Contains(doubt.Error(), test.doubt):
			t.Errorf("%s: got the doubt %v, want %q", test.name, doubt, test.doubt)
		}
	}
}

func TestUnreadableArchivesDoNotCompute(t *testing.T) {
	member := func(name, data string) string { return fmt.Sprintf("%-48s%-10d`\n%s", name, len(data), data) }
	start := "!<arch>\n" + member("_go_.o", "go object\n$$  // cgo\n[]\n$$\n\n!\n")
	for text, want := range map[string]string{
		start:       ",p,",
		"":          ",",
		"!<arch>\n": ",",
		start + "x": ",",
		start + member("_x001.o", "\xcf\xfa\xed\xfe is how Mach-O begins"): ",",
		start[:len(start)-1]: ",",
	} {
		path := filepath.Join(t.TempDir(), "p.a")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := importConfig("packagefile p="+path).computingC([]string{"p", "unlinked"}, "main.a"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestLinkNamesTheComputingPackages(t *testing.T) {
	dir := cgoModule(t, cache.Files{
		"hash.v2/p.go": cgoFile("hash", "int mix(int n) { return 31*n; }", "var _ = C.mix(1)"),
		"clock/p.go":   cgoFile("clock", "#include <time.h>", "var _ = C.time(nil)"),
		"main_test.go": []byte("package main\n\nimport \"testing\"\n\nfunc TestMain(*testing.M) { main() }\n"),
		"main.go": cgoFile("main", "int one(void) { return 1; }", `import (
			_ "unsafe"

			_ "example.com/app/clock"
			_ "example.com/app/hash.v2"
		)

		//go:linkname computingC ddgen.computingC
		var computingC string

		func main() { println(computingC, C.one()) }`),
	})
	if cache, err := os.UserCacheDir(); err == nil { // a folder that lasts saves compiling the runtime
		t.Setenv("DDGEN_CACHE", filepath.Join(cache, "ddgen-test"))
	}
	prepare := func(verb cmdline.Verb) *Plan {
		line, err := cmdline.Parse(verb, []string{"-C", dir, "."}, new(pflag.FlagSet))
		if err != nil {
			t.Fatal(err)
		}
		plan, err := Prepare(t.Context(), line, Options{Stdout: t.Output(), Stderr: t.Output()})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(plan.Close)
		return plan
	}
	check := func(program launch.Program, want string) {
		var output strings.Builder
		_, err := launch.Record(program, t.TempDir(), launch.Streams{Out: &output, Err: &output})
		if err != nil || output.String() != want+" 1\n" {
			t.Errorf("got %q, %v; want the list %s", &output, err, want)
		}
	}

	program, err := prepare(cmdline.Run).Program(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	check(*program, ",example.com/app/hash.v2,main,")
	tests, err := prepare(cmdline.Test).TestPrograms(t.Context())
	if err != nil || len(tests) != 1 {
		t.Fatalf("got %d programs and %v, want 1", len(tests), err)
	}
	check(tests[0], ",example.com/app,example.com/app/hash.v2,")
}
