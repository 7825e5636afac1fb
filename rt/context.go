package rt

import (
	"time"

	"github.com/ddgen/ddgen/internal/runtime/ops/timing"
)

// These are generic, and are given the function that they stand in for, because
// rt does not import package context. C is always context.Context.

// WithCancel stands in for context.WithCancel.
func WithCancel[C timing.Context, F ~func()](s Site, real func(C) (C, F)) func(C) (C, F) {
	return func(parent C) (C, F) {
		return derive(s, parent, nil, func(parent C, _ bool) (C, F) { return real(parent) })
	}
}

// WithCancelCause stands in for context.WithCancelCause.
func WithCancelCause[C timing.Context, F ~func(error)](s Site, real func(C) (C, F)) func(C) (C, F) {
	return func(parent C) (ctx C, cancel F) {
		scope := timing.Derive(s, parent, nil, func(given timing.Context, _ bool) timing.Context {
			parent, _ := given.(C)
			ctx, cancel = real(parent)
			return ctx
		})
		if realCancel := cancel; scope != nil {
			cancel = func(cause error) { scope.Cancel(ctx, func() { realCancel(cause) }) }
		}
		return ctx, cancel
	}
}

// WithTimeout stands in for context.WithTimeout.
func WithTimeout[C timing.Context, F ~func()](s Site, real func(C, time.Duration) (C, F)) func(C, time.Duration) (C, F) {
	return func(parent C, timeout time.Duration) (C, F) {
		return derive(s, parent, &timing.Deadline{Timeout: timeout}, func(parent C, postpone bool) (C, F) {
			if postpone {
				return real(parent, timing.Postponed)
			}
			return real(parent, timeout)
		})
	}
}

// WithDeadline stands in for context.WithDeadline.
func WithDeadline[C timing.Context, F ~func()](s Site, real func(C, time.Time) (C, F)) func(C, time.Time) (C, F) {
	return func(parent C, deadline time.Time) (C, F) {
		return derive(s, parent, &timing.Deadline{At: &deadline}, func(parent C, postpone bool) (C, F) {
			if postpone {
				return real(parent, time.Now().Add(timing.Postponed))
			}
			return real(parent, deadline)
		})
	}
}

// WithTimeoutCause stands in for context.WithTimeoutCause.
func WithTimeoutCause[C timing.Context, F ~func()](s Site, real func(C, time.Duration, error) (C, F)) func(C, time.Duration, error) (C, F) {
	return func(parent C, timeout time.Duration, cause error) (C, F) {
		return WithTimeout(s, func(parent C, timeout time.Duration) (C, F) { return real(parent, timeout, cause) })(parent, timeout)
	}
}

// WithDeadlineCause stands in for context.WithDeadlineCause.
func WithDeadlineCause[C timing.Context, F ~func()](s Site, real func(C, time.Time, error) (C, F)) func(C, time.Time, error) (C, F) {
	return func(parent C, deadline time.Time, cause error) (C, F) {
		return WithDeadline(s, func(parent C, deadline time.Time) (C, F) { return real(parent, deadline, cause) })(parent, deadline)
	}
}

func derive[C timing.Context, F ~func()](s Site, parent C, deadline *timing.Deadline, real func(C, bool) (C, F)) (ctx C, cancel F) {
	scope := timing.Derive(s, parent, deadline, func(given timing.Context, postpone bool) timing.Context {
		parent, _ := given.(C)
		ctx, cancel = real(parent, postpone)
		return ctx
	})
	if realCancel := cancel; scope != nil {
		cancel = func() { scope.Cancel(ctx, realCancel) }
	}
	return ctx, cancel
}

// ContextAfterFunc stands in for context.AfterFunc.
func ContextAfterFunc[C timing.Context](s Site, real func(C, func()) func() bool) func(C, func()) func() bool {
	return func(ctx C, f func()) func() bool {
		return timing.AfterDone(s, ctx, f, func(f func()) func() bool { return real(ctx, f) })
	}
}

// ContextCause stands in for context.Cause.
func ContextCause[C timing.Context](s Site, real func(C) error) func(C) error {
	return func(ctx C) error { return timing.Err(s, ctx, func() error { return real(ctx) }) }
}

// Context stands in for ctx as the receiver of Done and Err.
func Context(s Site, ctx timing.Context) asked {
	if ctx == nil {
		_ = ctx.Err // panics, as the selector would
	}
	return asked{s, ctx}
}

type asked struct {
	site Site
	real timing.Context
}

func (c asked) Done() <-chan struct{} { return timing.Done(c.site, c.real) }
func (c asked) Err() error            { return timing.Err(c.site, c.real, c.real.Err) }
