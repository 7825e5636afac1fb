package library

import (
	"go/importer"
	"testing"

	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

const guardPackage = `package guard
import ("context"; "sync"; "time")
type Options struct{ Group *sync.WaitGroup; Data any }
func Lock(sync.Locker) {}
func Stop(*time.Timer) {}
func StopAll[T interface{ Stop() }](...T) {}
func Show(any, context.Context, time.Duration) {}
`

func TestSharedWith(t *testing.T) {
	guard, err := typed.Check("example.com/guard", guardPackage, importer.Default())
	if err != nil {
		t.Fatal(err)
	}
	imports := typed.Importer{guard.Types.Path(): guard.Types}
	for _, imported := range guard.Types.Imports() {
		imports[imported.Path()] = imported
	}
	for statement, want := range map[string]bool{
		`guard.Lock(new(sync.Mutex))`:                   true,
		`guard.Lock(new(struct{ sync.RWMutex }))`:       true,
		`guard.Lock(new(sync.RWMutex).RLocker())`:       true,
		`guard.Stop(time.NewTimer(1))`:                  true,
		`guard.StopAll(time.NewTicker(1))`:              true,
		`_ = guard.Options{Group: new(sync.WaitGroup)}`: true,
		`new(guard.Options).Group = &sync.WaitGroup{}`:  true,
		`guard.Lock(own{})`:                             false,
		`guard.Stop(nil)`:                               false,
		`guard.Show(new(sync.Mutex), nil, 1)`:           false,
		`_ = guard.Options{Data: time.NewTimer(1)}`:     false,
		`sync.NewCond(new(sync.Mutex))`:                 false,
	} {
		text := `package p; import ("sync"; "time"; "example.com/guard"); var _, _, _ = guard.Show, sync.NewCond, time.Unix
			type own struct{}; func (own) Lock() {}; func (own) Unlock() {}; func f() { ` + statement + ` }`
		pkg, err := typed.Check("p", text, imports)
		if err != nil {
			t.Fatal(err)
		}
		if got := SharedWith(pkg); len(got) > 0 != want {
			t.Errorf("%s shares with %v", statement, got)
		}
	}
}
