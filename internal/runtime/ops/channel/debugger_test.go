package channel

import (
	"reflect"
	"runtime"
	"testing"

	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/internal/testenv/gatetest"
)

//go:noinline
func clearStack() {
	var frame [1024]byte
	runtime.KeepAlive(&frame)
}

// A transfer that waits leaves its element in a cell, which is in the heap and so must not point to the stack.
func TestTransferLeavesNoStackPointer(t *testing.T) {
	gatetest.Install(t, gate.Hooks{})
	c := make(chan int)
	go func() {
		for !Peek(Address(c), 0).Awaited {
			runtime.Gosched()
		}
		c <- 7
	}()
	gatetest.Run(func() {
		var got int
		Transfer("", Address(c), reflect.ValueOf(&got).Elem(), false, true)
		clearStack()
		g, _ := goroutine.Current()
		if kind := g.Parking.(*parking).cells.element.kind(); got != 7 || kind != reflect.TypeFor[int]() {
			t.Errorf("received %d, and left a cell for %v", got, kind)
		}
	})
}
