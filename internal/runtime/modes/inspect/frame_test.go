package inspect_test

import (
	"strings"
	"testing"
	"unsafe"

	"github.com/ddgen/ddgen/internal/runtime/modes/inspect"
)

// A variable that is shown by value is a copy, so its goroutine must assign to the real one after the operation.
func TestChangesToCopiesWaitForTheOperation(t *testing.T) {
	const at = "site"
	origin, fixed, shared := point{1, 2}, 3, new(4)
	scope := &inspect.Scope{Stack: new(inspect.Stack)}
	scope.Stack.Show(at, "origin fixed &shared =origin", []any{origin, fixed, shared})
	scope.Frame = scope.Stack.Reach(at)
	set := func(target, value string) error {
		assign, err := scope.Assignment(mustReceive(t, target), mustReceive(t, value))
		if err == nil {
			assign()
		}
		return err
	}
	if err := set("shared", "fixed + shared"); err != nil || *shared != 7 || scope.Stack.Pending() {
		t.Errorf("shared is %d: %v", *shared, err)
	}
	if err := set("fixed", "0"); err == nil || !strings.Contains(err.Error(), "cannot be set") {
		t.Errorf("setting a variable that is not read again: %v", err)
	}
	if err := set("origin.y", "20"); err != nil || !scope.Stack.Pending() {
		t.Fatalf("no change is pending: %v", err)
	}

	// A recursive call passes the same site first, and must leave the change to its caller.
	scope.Stack.Show(at, "origin", []any{point{}})
	if scope.Stack.Edited(at) || !scope.Stack.Edited(at) {
		t.Fatal("the change is not due after the outer operation alone")
	}
	scope.Stack.Assign("origin", unsafe.Pointer(&origin))
	if origin != (point{1, 20}) || scope.Stack.Pending() {
		t.Errorf("origin is %v", origin)
	}
}
