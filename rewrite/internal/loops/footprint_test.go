package loops

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"regexp"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/replay/checkpoint"
	"github.com/ddgen/ddgen/rewrite/internal/typed"
)

// libraryCalls declares what the iterations below use. Each callback changes a variable that is named after it.
const libraryCalls = `
import ("bufio"; "bytes"; "container/list"; "context"; "encoding/gob"; "encoding/json"; "errors"; "flag"; "fmt"; "io"; "log"; "log/slog"
	"math/rand"; "mime"; "os"; "reflect"; "runtime"; "slices"; "sort"; "strings"; "sync"; "testing"; "text/template")

var _ = []any{bytes.Clone, gob.Register, json.Marshal, errors.Is, flag.Parse, fmt.Sprint, log.Print, slog.Info, mime.TypeByExtension,
	reflect.ValueOf, runtime.GC, slices.Sort[[]int], sort.Ints, strings.Map, template.New}

var unmarshaled, shown, written, wroteString, closed, unwrapped, made, yielded, drawn, ran int

type record struct{}
func (*record) UnmarshalJSON([]byte) error { unmarshaled++; return nil }
type label int
func (label) String() string { shown++; return "" }
func (label) Close() error { closed++; return nil }
type sink struct{}
func (sink) Write([]byte) (int, error) { written++; return 0, nil }
func (sink) WriteString(string) (int, error) { wroteString++; return 0, nil }
type failure struct{}
func (failure) Error() string { return "" }
func (failure) Unwrap() error { unwrapped++; return nil }
type source struct{ rand.Source }
func (source) Uint64() uint64 { drawn++; return 0 }
type task struct{}
func (task) run() { ran++ }

var (
	pool = sync.Pool{New: func() any { made++; return nil }}
	sequence = func(yield func(int) bool) { yielded++ }
	setter = os.Setenv
	mutex sync.Mutex
)

type given struct {
	buffered *bufio.Writer
	writer io.Writer
	anything any
	err error
	runner interface{ run() }
	items *list.List
	ctx context.Context
	t *testing.T
}
`

// Each iteration has a pattern for the name of its loop's site in a command, and if it differs, one for a library.
var iterations = [][]string{
	{`json.Unmarshal(nil, new(map[string][]record))`, `&unmarshaled`},
	{`fmt.Sprint(struct{ L label }{})`, `^\*&shown \.L deep`},
	{`fmt.Sprint(g.anything)`, `&shown .*&unwrapped .*\+label .*dynamic`},
	{`fmt.Sprint(1, "text")`, `^$`},
	{`errors.Is(g.err, io.EOF)`, `&unwrapped`},
	{`g.buffered.Flush()`, `&written \*&wroteString`},
	{`io.WriteString(g.writer, "")`, `&wroteString`},
	{`rand.New(source{}).Uint64()`, `&drawn`},
	{`_ = slices.Collect(sequence)`, `&yielded`},
	{`pool.Get()`, `&made`, `^!it may take values of other packages`},
	{`g.runner.run()`, `^\*g \*&ran .*\+task .*dynamic`},
	{`mutex.Lock(); g.runner.run()`, `&ran`, `^!it may take values of other packages`},
	{`mutex.Lock(); <-g.ctx.Done()`, `^\*g \.ctx deep( main)?$`},
	{`g.items.PushBack(label(1))`, `^\*g \.items deep( main)?$`},

	{`setter("a", "b")`, `^!it calls os.Setenv`},
	{`os.Chdir("")`, `^!it calls os.Chdir`},
	{`os.Args[0] = ""`, `^!it changes os.Args`},
	{`for _, os.Args[0] = range [1]string{} {}`, `^!it changes os.Args`},
	{`os.Stdout.Close()`, `^!it calls os.File.Close`},
	{`slog.SetLogLoggerLevel(0)`, `^!it calls log/slog.SetLogLoggerLevel`},
	{`log.Default().SetFlags(0)`, `\?log.Default`},
	{`flag.CommandLine.Set("a", "b")`, `\?flag.CommandLine`},
	{`gob.Register(1)`, `\?encoding/gob.Register`},
	{`mime.AddExtensionType("", "")`, `\?mime.AddExtensionType`},
	{`runtime.GOMAXPROCS(1)`, `\?runtime.GOMAXPROCS`},
	{`reflect.ValueOf(task{}).Method(0).Call(nil)`, `\?reflect.Value.Call`},
	{`template.New("").Execute(io.Discard, 1)`, `\?text/template.`},
	{`g.t.Error()`, `\?testing.T.Error`},
	{`g.t.Log(1); g.t.Fatal()`, `^\*g \.t deep( main)?$`},
	{`log.Print(1)`, `^<log <log/slog prints$`, `^\?log.Print <`},
	{`slog.Info("", slog.Int("n", 1))`, `^<log <log/slog prints$`, `^\?log/slog.Info <`},
	{`fmt.Fprintln(os.Stderr, strings.ToUpper(os.Getenv("")))`, `^<os prints$`},
}

func TestWhatIterationsReach(t *testing.T) {
	var text strings.Builder
	for i, iteration := range iterations {
		fmt.Fprintf(&text, "func iteration%d(c chan int, g *given) { for range c { %s } }\n", i, iteration[0])
	}
	imports := importer.Default()
	for column, name := range []string{"main", "library"} {
		loops := loopsIn(t, imports, name, "package "+name+libraryCalls+text.String())
		for i, iteration := range iterations {
			got, found := loops[fmt.Sprint("iteration", i)]
			if want := iteration[min(column+1, len(iteration)-1)]; !found || !regexp.MustCompile(want).MatchString(got.String()) {
				t.Errorf("in package %s, %s: got %q, want %s", name, iteration[0], got, want)
			}
		}
	}
}

// loopsIn returns what is known of the loop of each function in text.
func loopsIn(t *testing.T, imports types.Importer, name, text string) map[string]checkpoint.Loop {
	pkg, err := typed.Check(name, text, imports)
	if err != nil {
		t.Fatal(err)
	}
	loops := map[string]checkpoint.Loop{}
	for function, loop := range allLoops(pkg, func(token.Pos, string) {}) {
		loops[function] = loop.Loop
	}
	return loops
}
