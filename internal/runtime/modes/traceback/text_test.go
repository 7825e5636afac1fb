package traceback

import (
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
)

// dump spells out a goroutine. A frame that begins with a slash is one of ddgen's runtime.
func dump(state string, frames ...string) string {
	text := "goroutine 7 [" + state + "]:\n"
	for _, frame := range frames {
		switch {
		case strings.HasPrefix(frame, createdBy):
			text += frame + "\n\t/src/main.go:5 +0x1\n"
		case strings.HasPrefix(frame, "/rt."):
			text += runtimepath.Root + frame[1:] + "(0x1)\n\t" + runtimepath.FileRoot + "rt/any.go:1 +0x1\n"
		case strings.HasPrefix(frame, "/"):
			text += runtimepath.Root + "internal/runtime" + frame + "(0x1)\n\t" + runtimepath.FileRoot + "internal/runtime/any.go:1 +0x1\n"
		default:
			text += frame + "()\n\t/src/main.go:5 +0x1\n"
		}
	}
	return text
}

// The script stacks.txtar compares whole programs with their native runs. These are the moments that it cannot catch.
func TestTranslate(t *testing.T) {
	const creator, lock = "created by main.main in goroutine 1", "sync.(*Mutex).Lock"
	unknown := "goroutine 7 [running]:\n\tgoroutine running on other thread; stack unavailable\n...3 frames elided...\n"
	for name, test := range map[string]struct{ raw, want string }{
		"held after its operation": {
			dump(mutexState, lock, "/race.(*Mutex).Lock", "/gate.After", "/rt.Recv[...]", "main.f", creator),
			dump(runnable, "main.f", creator),
		},
		"held before an operation that cannot block": {
			dump(mutexState, lock, "/race.(*Mutex).Lock", "/gate.Before", "/rt.Close[...]", "main.f"),
			dump(runnable, "main.f"),
		},
		"writing the trace": {
			dump("syscall", "syscall.Syscall", "/recorder.(*File).grow", "/rt.Send[...]", "main.f"),
			dump(runnable, "main.f"),
		},
		"reading for the program": {
			dump("syscall", "syscall.Syscall", "os.(*File).Read", "/outside.Read", "main.f"),
			dump("syscall", "syscall.Syscall", "os.(*File).Read", "main.f"),
		},
		"held before its start": {
			dump(mutexState, lock, "/race.(*Mutex).Lock", "/gate.Before", "/gate.Child.Run", creator),
			dump(runnable, "main.main.gowrap1", creator),
		},
		"held before its end": {
			dump(mutexState, lock, "/race.(*Mutex).Lock", "/gate.Before", "/gate.End", "/gate.Child.Run", creator), "",
		},
		"a watchdog's":                  {dump("sleep", "time.Sleep", "/replayer.(*Replayer).check", "created by time.goFunc"), ""},
		"a watchdog's, in any package":  {dump(runnable, "unicode.IsSpace", "/probe.(*probe).look"), ""},
		"a watchdog's that has crashed": {dump(running, "/probe.(*probe).look"), dump(running, "/probe.(*probe).look")},
		"a library's":                   {dump("sleep", "time.Sleep", "created by time.goFunc"), dump("sleep", "time.Sleep", "created by time.goFunc")},
		"with remarks": {
			dump("select (durable), 2 minutes, synctest bubble 1", "/channel.Do", "/rt.Send[...]", "main.f"),
			dump("chan send (durable), 2 minutes, synctest bubble 1", "main.f"),
		},
		"with labels": {
			dump(`select labels:{"a": "[b]"}`, "/channel.Do", "/rt.Recv[...]", "main.f"),
			dump(`chan receive labels:{"a": "[b]"}`, "main.f"),
		},
		"panicking": {
			dump(running, "main.f.func1", "panic", "/channel.Close", "/rt.Close[...]", "main.f"),
			dump(running, "main.f.func1", "panic", "main.f"),
		},
		"without frames": {unknown, unknown},
	} {
		out := make([]byte, 4096)
		if got := string(out[:translate(out, test.raw)]); got != test.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, test.want)
		}
		if allocations := testing.AllocsPerRun(1, func() { translate(out, test.raw) }); allocations > 0 {
			t.Errorf("%s: it allocates, which a crash report must not", name)
		}
	}
}

// A caller of runtime.Stack takes a result that is shorter than its buffer to be whole.
func TestTranslateAllFillsAShortBuffer(t *testing.T) {
	hidden := dump("sleep", "time.Sleep", "/replayer.(*Replayer).check")
	raw := strings.Join([]string{dump(running, "main.main"), hidden, dump("select", "/channel.Do", "/rt.Recv[...]", "main.f"), hidden}, "\n")
	want := dump(running, "main.main") + "\n" + dump("chan receive", "main.f")
	for size := range len(want) + 3 {
		out := make([]byte, size)
		if got := string(out[:translateAll(out, raw)]); got != want[:min(size, len(want))] {
			t.Fatalf("in %d bytes: got\n%s", size, got)
		}
	}
}

func TestRename(t *testing.T) {
	literals = "a.go,1,9,f,2,1;b.go,3,3,f,1,;b.go,4,6,f,2,1;b.go,5,5,f,2.1,1.1;b.go,8,9,init,2,1;c.go,1,9,f,3,1;"
	defer func() { literals = "" }()
	for _, test := range []struct {
		function string
		line     int
		want     string
	}{
		{"x.funcs/p.f.func2", 4, "x.funcs/p.f.func1"},
		{"p.(*T).f.func2.1", 5, "p.(*T).f.func1.1"},
		{"p.f[...].func2-range1", 6, "p.f[...].func1-range1"},
		{"p.f.func2.deferwrap1", 6, "p.f.func1.deferwrap1"},
		{"p.init.func7.2", 8, "p.init.func7.1"},
		{"p.init.0.func2", 8, "p.init.0.func1"},
		{"p.init.func2", 8, "p.init.func2"},
		{"p.f.func2", 7, "p.f.func2"},
		{"p.f.func3", 4, "p.f.func3"},
		{"p.g.func2", 4, "p.g.func2"},
		{"p.function", 4, "p.function"},
	} {
		if got := rename(test.function, "/src/b.go", test.line); got != test.want {
			t.Errorf("%s at line %d: got %s, want %s", test.function, test.line, got, test.want)
		}
	}
	if !findLiteral("p.f.func1", "/src/b.go", 3).generated {
		t.Error("the literal of a go statement is taken for the program's")
	}
}
