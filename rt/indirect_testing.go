package rt

import (
	"github.com/ddgen/ddgen/internal/runtime/ops/tests"
	"github.com/ddgen/ddgen/internal/runtime/ops/timing"
	"github.com/ddgen/ddgen/internal/runtime/promotion"
)

type (
	indirectRun[T any]                    indirect
	indirectTestContext[C timing.Context] indirect
)

type hasParallel interface{ Parallel() }

// ViaParallel stands in for x as the receiver of Parallel, which may be a test's.
func ViaParallel(s Site, x hasParallel) hasParallel { return via[indirect](s, x, promotion.Parallel) }

func (i indirect) Parallel() { resolve[hasParallel](i, promotion.Parallel).Parallel() }

type hasRun[T any] interface {
	Run(name string, f func(T)) bool
}

// ViaRun stands in for x as the receiver of Run, which may be a test's.
func ViaRun[T any](s Site, x hasRun[T]) hasRun[T] { return via[indirectRun[T]](s, x, promotion.Run) }

func (i indirectRun[T]) Run(name string, f func(T)) bool {
	t, ok := promotion.Run.Receiver(i.value).(testingT[T])
	if !ok {
		return i.value.(hasRun[T]).Run(name, f)
	}
	t.Helper()
	return testing[T]{i.site, t}.Run(name, f)
}

type hasContext[C timing.Context] interface{ Context() C }

// ViaContext stands in for x as the receiver of Context, which may be a test's.
func ViaContext[C timing.Context](s Site, x hasContext[C]) hasContext[C] {
	return via[indirectTestContext[C]](s, x, promotion.Context)
}

func (i indirectTestContext[C]) Context() C {
	if t, ok := promotion.Context.Receiver(i.value).(contextual[C]); ok {
		return TestContext(i.site, t).Context()
	}
	return i.value.(hasContext[C]).Context()
}

// anyTest stands in for a test whose type is not known here.
type anyTest struct {
	site Site
	real tests.T
}

func (t anyTest) Parallel() { tests.Parallel(t.site, t.real) }
