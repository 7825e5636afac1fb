package rewrite

import (
	"go/ast"
	goimporter "go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"testing"
)

const guardPackage = `package guard
import ("context"; "sync"; "time")
type Options struct{ Group *sync.WaitGroup; Data any }
func Lock(sync.Locker) {}
func Stop(*time.Timer) {}
func StopAll[T interface{ Stop() }](...T) {}
func Show(any, context.Context, time.Duration) {}
`

func TestEntrustedPackages(t *testing.T) {
	fset, standard := token.NewFileSet(), goimporter.Default()
	guard, err := (&types.Config{Importer: standard}).Check("example.com/guard", fset, []*ast.File{parse(t, fset, "guard.go", guardPackage)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	imports := importer{guard.Path(): guard}
	for _, imported := range guard.Imports() {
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
		syntax, err := parser.ParseFile(fset, "p.go", text, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		if got := sourceOf(t, imports, fset, "p", syntax).entrusted(); len(got) > 0 != want {
			t.Errorf("%s entrusts %v", statement, got)
		}
	}
}
