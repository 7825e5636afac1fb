package stacks_test

import (
	"reflect"
	"testing"

	"github.com/ddgen/ddgen/internal/stacks"
)

func TestParse(t *testing.T) {
	dump := stacks.Parse(`panic: first
	goroutine 9 [quoted]:

goroutine 7 gp=0xc0 m=0 [chan send, 2 minutes, locked to thread]:
sync.(*Mutex).Lock(...)
	/go/src/sync/mutex.go:46
example.com/app.(*pool[...]).run(0x1, {0x2, 0x3})
	C:/my files/pool.go:12 +0x1d fp=0xc1 sp=0xc2 pc=0x3
...5 frames elided...
created by example.com/app.start in goroutine 1
	/app/main.go:8 +0x25
`)
	want := stacks.Dump{Message: "panic: first\n\tgoroutine 9 [quoted]:", Goroutines: []*stacks.Goroutine{{
		ID: 7, State: "chan send", Creator: stacks.Frame{Function: "example.com/app.start", File: "/app/main.go", Line: 8},
		Frames: []stacks.Frame{
			{Function: "sync.(*Mutex).Lock", File: "/go/src/sync/mutex.go", Line: 46},
			{Function: "example.com/app.(*pool[...]).run", File: "C:/my files/pool.go", Line: 12},
		},
	}}}
	if !reflect.DeepEqual(dump, want) {
		t.Fatalf("got %q with %+v", dump.Message, dump.Goroutines)
	}
	if top := dump.Goroutines[0].Top(); top.Line != 12 {
		t.Errorf("the top frame is %+v", top)
	}
}

func TestAsleep(t *testing.T) {
	for text, want := range map[string]bool{
		"\ngoroutine 1 [select]:\nmain.main()\n":                true,
		"\nruntime stack:\nruntime.checkdead()\n":               true,
		"\nruntime stack:\nruntime.newstack()\n":                false,
		"\ngoroutine 2 [running]:\n\ngoroutine 1 [select]:\n":   false,
		"SIGQUIT: quit\n\ngoroutine 1 [select]:\nmain.main()\n": false,
		"": false,
	} {
		if got := stacks.Parse(text).Asleep(); got != want {
			t.Errorf("got %v for %q", got, text)
		}
	}
}
