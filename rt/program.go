package rt

import (
	"io/fs"
	"runtime"

	"github.com/ddgen/ddgen/internal/base/twincheck"
	"github.com/ddgen/ddgen/internal/runtime/ops/tests"
	"github.com/ddgen/ddgen/internal/runtime/ops/timing"
	"github.com/ddgen/ddgen/internal/runtime/process"
)

// Main begins the function main, as in: defer Main(s)()
func Main(s Site) func() {
	if !process.CalledByGo(1) {
		return func() {}
	}
	return func() { process.MainEnded(s) }
}

// Exit stands in for os.Exit, which it is given.
func Exit(s Site, real func(int)) func(int) {
	return func(status int) {
		process.Quit(s, status)
		real(status)
	}
}

// Test begins a top-level test function, whose *testing.T is t.
func Test(s Site, t tests.T) {
	twincheck.Watch()
	process.FollowTest(t)
	tests.Begin(s, t)
}

// Testing stands in for the *testing.T t as the receiver of Run and Parallel.
func Testing[T testingT[T]](s Site, t T) testing[T] { return testing[T]{s, t} }

type testingT[T any] interface {
	tests.T
	Run(name string, f func(T)) bool
}

type testing[T any] struct {
	site Site
	real testingT[T]
}

func (t testing[T]) Parallel() { tests.Parallel(t.site, t.real) }

// Run marks its frames as helpers, so that messages give the lines that they would without it.
func (t testing[T]) Run(name string, f func(T)) bool {
	t.real.Helper()
	subtest := tests.BeginRun(t.site)
	passed := t.real.Run(name, func(t T) {
		test := any(t).(tests.T)
		test.Helper()
		subtest.Start(test)
		f(t)
	})
	subtest.Join()
	return passed
}

// TestContext stands in for the *testing.T t as the receiver of Context.
func TestContext[C timing.Context](s Site, t contextual[C]) testContext[C] {
	return testContext[C]{s, t}
}

type contextual[C any] interface {
	tests.T
	Context() C
}

type testContext[C timing.Context] struct {
	site Site
	real contextual[C]
}

func (t testContext[C]) Context() C {
	ctx := t.real.Context()
	tests.Context(t.site, t.real, ctx)
	return ctx
}

// Twins describes a package that has twins, as 'ddgen gen' left it.
type Twins = twincheck.Package

// CheckTwins ends the process if the package's twins were not made from sources, which are the Go files
// of its folder as the build found them. It has a result so that it can run as the package's first initialiser.
func CheckTwins(sources fs.FS, p Twins) bool {
	twincheck.Check(sources, p)
	return true
}

// CheckTwinsOnDisk is CheckTwins for a package of that module which cannot embed its sources.
func CheckTwinsOnDisk(module string, p Twins) bool {
	_, file, _, _ := runtime.Caller(1)
	twincheck.CheckOnDisk(file, module, p)
	return true
}
