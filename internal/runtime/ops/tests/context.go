package tests

import (
	"time"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/ops/timing"
)

// Context records ctx, which is t's, so that a wait for it is known to end only with the test.
// It does so at the first call on the test's own goroutine, which is the same call in every run.
//
//go:norace
func Context(at site.Text, t T, ctx timing.Context) {
	g := gate.Current(at)
	all.Lock()
	test := running.Get(g.Number)
	all.Unlock()
	if test == nil || test.t != t || test.hasContext || ctx.Err() != nil {
		return
	}
	test.hasContext = true
	if scope := timing.Derive(at, background{}, nil, func(timing.Context, bool) timing.Context { return ctx }); scope != nil {
		t.Cleanup(func() { scope.Cancel(ctx, func() {}) }) // package testing has cancelled it by then
	}
}

// background stands for the parent of a test's context, which never ends.
type background struct{}

func (background) Deadline() (time.Time, bool) { return time.Time{}, false }
func (background) Done() <-chan struct{}       { return nil }
func (background) Err() error                  { return nil }
func (background) Value(any) any               { return nil }
