package viewer

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"net"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/query/match"
	"github.com/ddgen/ddgen/internal/run/exits"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// markup would be an element in HTML or SVG, and would end a script, a comment or an attribute.
const markup = `</script>]]>--><i id="planted">&amp;'`

// stuck returns a run with something for each view. Main sends a worker two jobs, of which the second is in transit
// at a snapshot, and then the two deadlock. The worker, the second channel and a source line are named with markup.
func stuck(t testing.TB) *history.Run {
	dir := t.TempDir()
	p := historytest.Start(t, dir, "app")
	main := p.Main
	jobs := main.At(p.Site(10, "jobs", "jobs := make(chan int, 2)")).Make(2)
	replies := main.At(p.Site(11, markup, "replies := make(chan int)")).Make(0)
	mu := main.At(p.Site(12, "mu", "mu.Lock()")).Touch(trace.ClassMutex)
	worker := main.At(p.Site(13, "worker"+markup, "go worker()")).Go()
	sending, receiving := p.Site(14, "jobs", "jobs <- 1 // "+markup+"\x1b\uffff"), p.Site(30, "jobs", "<-jobs")
	early, late := main.At(sending).Do(trace.Send, jobs), main.Do(trace.Send, jobs)
	worker.At(receiving).Log(trace.Record{Kind: trace.Recv, Time: 2000}, jobs, early)
	worker.At(p.Site(31, markup, "replies <- 1")).Hand(replies, main.At(p.Site(15, markup, "<-replies")))
	worker.At(receiving).Note(trace.Record{Kind: trace.Checkpoint, Value: 1, Epoch: 1})
	worker.Log(trace.Record{Kind: trace.Recv, Color: 1, Epoch: 1, Time: 9000}, jobs, late)
	main.Note(trace.Record{Kind: trace.Snapshot, Value: 1, Payload: []byte(`{"algorithm":"li","trigger":"messages",` +
		`"goroutines":[{"number":1,"cut":7},{"number":2,"cut":3}],"transit":[{"goroutine":1,"seq":5,"object":1,"value":` + strconv.Quote(markup) + `}]}`)})
	worker.At(p.Site(32, "mu", "mu.Lock()")).Log(trace.Record{Kind: trace.Lock, Color: 1, Epoch: 1}, mu)
	worker.At(p.Site(33, markup, "replies <- 2")).Block(historytest.Want(trace.Send, replies))
	main.At(p.Site(16, "mu", "mu.Lock()")).Block(historytest.Want(trace.Lock, mu))
	if err := exits.Record(dir, 1, trace.Exit{Status: 2}); err != nil {
		t.Fatal(err)
	}
	run := historytest.Open(t, dir)
	if err := cuts.Save(run, cuts.Saved{Name: "early", About: markup, Cut: must(cuts.Resolve(run, "main@5"))}); err != nil {
		t.Fatal(err)
	}
	return run
}

// stuckMatch is against a model that expects a third job.
func stuckMatch(run *history.Run) *Match {
	return must(NewMatch(run, must(model.Parse("jobs.model", "model Jobs {\n for 3 Round {\n main: send jobs\n }\n}\n")), match.Options{}))
}

// serve returns the address of a viewer's page, which lasts until the test ends.
func serve(t testing.TB, run *history.Run, options Options) string {
	listener := httptest.NewUnstartedServer(nil)
	server := must(New(run, options)).NewServer(listener.Listener.Addr().(*net.TCPAddr))
	listener.Config.Handler = server
	listener.Start()
	t.Cleanup(listener.Close)
	return server.URL()
}

func TestResources(t *testing.T) {
	run := stuck(t)
	v := must(New(run, Options{Name: "run", Match: stuckMatch(run)}))
	var text strings.Builder
	for _, name := range []string{"cuts", "cut/snapshot:1", "cut/epoch:1", "cut/early", "flow", "waits", "groups", "groups/molecules", "groups/each", "match"} {
		text.WriteString(name + "\n")
		var encoded bytes.Buffer
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(must(v.resource(name))); err != nil {
			t.Fatal(err)
		}
		text.WriteString("  " + strings.ReplaceAll(encoded.String(), `},{`, "},\n    {"))
	}
	historytest.Golden(t, "resources.txt", text.String())
}

func TestOpensOnWhatMatters(t *testing.T) {
	run := stuck(t)
	for want, options := range map[string]Options{
		"event=main%407&finding=1": {}, "event=main.1%401": {At: "app/main.1@1"}, "view=match": {Match: stuckMatch(run)}, "": {Filter: filter.Filter{Limit: 3}},
	} {
		if got := must(New(run, options)).overview().Start; got != want {
			t.Errorf("opens on %q, want %q", got, want)
		}
	}
}

// A drawing is an SVG image as an XML parser reads it.
type drawing struct {
	elements, classes map[string]int
	texts             []string
}

func readSVG(t *testing.T, image io.Reader) drawing {
	d, decoder := drawing{elements: map[string]int{}, classes: map[string]int{}}, xml.NewDecoder(image)
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return d
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.CharData:
			d.texts = append(d.texts, string(token))
		case xml.StartElement:
			d.elements[token.Name.Local]++
			for _, attribute := range token.Attr {
				if attribute.Name.Local == "class" {
					d.classes[attribute.Value]++
				} else if strings.Contains(attribute.Value, "NaN") {
					t.Errorf("%s is %s", attribute.Name.Local, attribute.Value)
				}
			}
		}
	}
}

func TestSVG(t *testing.T) {
	var image bytes.Buffer
	if err := WriteSVG(&image, stuck(t), Options{}); err != nil {
		t.Fatal(err)
	}
	d := readSVG(t, &image)
	if d.elements["circle"] != 14 || d.classes["message"] != 3 || d.elements["i"] != 0 {
		t.Errorf("want 12 events, 2 waits and 3 messages, and got %v with %v", d.elements, d.classes)
	}
	for _, want := range []string{"send " + markup, "snapshot 1, crossed here by 1 message", "main.go:14", "deadlock: 2 goroutines wait for each other"} {
		if !slices.Contains(d.texts, want) {
			t.Errorf("no text is %q among %q", want, d.texts)
		}
	}
}

func TestFilesSayWhatTheyLack(t *testing.T) {
	var warnings []string
	run := historytest.Open(t, historytest.Random(t, t.TempDir(), 1, 200).Path)
	v := must(New(run, Options{Warn: func(text string) { warnings = append(warnings, text) }}))
	var image bytes.Buffer
	if err := v.writeSVG(&image, 20); err != nil {
		t.Fatal(err)
	}
	const want = "only the latest 20 events"
	if d := readSVG(t, &image); d.elements["circle"] != 20 || !strings.Contains(strings.Join(d.texts, ""), want) {
		t.Errorf("the picture has %d events, and says %q", d.elements["circle"], d.texts[:9])
	}
	if notes := must(v.bundle(20, 1000)).Resources["run"].(*overview).Notes; !strings.Contains(strings.Join(notes, ""), want) {
		t.Errorf("the page's notes are %q", notes)
	}
	if len(warnings) != 2 {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestNoEventPassesTheFilter(t *testing.T) {
	for _, write := range []func(io.Writer, *history.Run, Options) error{WriteSVG, WriteHTML} {
		if err := write(io.Discard, stuck(t), Options{Filter: filter.Filter{Kinds: []string{"close"}}}); err != nil {
			t.Error(err)
		}
	}
}

// crowd returns the path of a run in which main hands jobs to workers in turn, and takes each result. A job is four events.
func crowd(t testing.TB, workers, jobs int) string {
	p := historytest.Start(t, t.TempDir(), "app")
	in, out := p.Main.At(p.Site(1, "jobs", "")).Make(0), p.Main.At(p.Site(2, "results", "")).Make(0)
	p.Main.At(p.Site(3, "worker", "go worker()"))
	all := make([]*historytest.Goroutine, workers)
	for i := range all {
		all[i] = p.Main.Go()
	}
	for job := range jobs {
		p.Main.Hand(in, all[job%workers])
		all[job%workers].Hand(out, p.Main)
	}
	return p.Path
}
