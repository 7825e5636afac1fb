package export

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/testenv/browsertest"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/logging/trace"
)

// Names with the markup of every format. Each must come out as it is.
var markup = []string{`"]; a -> b [x="\N\l`, `<b>&amp;</b><br>`, "style:1%%{init} #35; $$x$$ `**y**`", `end; _z_ {"k":1}|fa:fa-x direction TB`}

// marked returns a run in which main sends a worker a message on a channel of each of those names.
func marked(t testing.TB) *history.Run {
	p := historytest.Start(t, t.TempDir(), "app", "started=1700000000000000000")
	worker := p.Main.At(p.Site(1, markup[1], "go "+markup[1])).Go()
	for i, name := range markup {
		c := p.Main.At(p.Site(10+i, name, name+"\x1b\n")).Make(uint64(i % 2 * 2))
		if i%2 == 0 {
			worker.Note(trace.Record{Kind: trace.Block, Time: int64(i*1000 + 1)})
			p.Main.Hand(c, worker)
		} else {
			worker.Note(trace.Record{Kind: trace.Block, Time: int64(i * 1000)})
			worker.Log(trace.Record{Kind: trace.Recv, Time: int64(i*1000 + 500)}, c, p.Main.Do(trace.Send, c))
		}
	}
	worker.Block()
	return historytest.Open(t, p.Path)
}

func random(t testing.TB, seed uint64, steps int) *history.Run {
	return historytest.Open(t, historytest.Random(t, t.TempDir(), seed, steps).Path)
}

func subsetOf(t testing.TB, run *history.Run, wanted filter.Filter) *subset {
	s, err := newSubset(run, wanted, func(warning string) { t.Errorf("warning: %s", warning) })
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func written(t testing.TB, write func(io.Writer) error) []byte {
	var out bytes.Buffer
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// The rules are those of ShiViz's parser and of its model of a graph.
func TestShiViz(t *testing.T) {
	for seed, wanted := range []filter.Filter{{}, {Kinds: []string{"send", "lock"}}, {Goroutines: []string{"worker"}, Limit: 20}, {}} {
		run := random(t, uint64(seed), 60)
		if seed == 3 {
			run = marked(t)
		}
		s := subsetOf(t, run, wanted)
		lines := strings.SplitN(string(written(t, s.ShiViz)), "\n", 3)
		matches := regexp.MustCompile("(?m)^"+lines[0]+"$").FindAllStringSubmatch(lines[2], -1)
		var events []history.Ref
		for e := range s.selection.Events(run.Walk(history.Options{Vectors: true})) {
			events = append(events, e.Ref)
		}
		if lines[1] != "" || len(matches) != len(events) || strings.Count(lines[2], "\n") != 2*len(events) {
			t.Fatalf("%d events, and %d entries in\n%s", len(events), len(matches), lines[2])
		}
		counts, clocks := map[string]int{}, make([]map[string]int, len(matches))
		for i, match := range matches {
			counts[match[1]]++
			if json.Unmarshal([]byte(match[2]), &clocks[i]) != nil || clocks[i][match[1]] != counts[match[1]] {
				t.Fatalf("the host's own count does not rise by one in %s", match[0])
			}
			for j, earlier := range matches[:i] {
				if before := events[j].Vector().Compare(events[i].Vector()) == clock.Before; before != (clocks[j][earlier[1]] <= clocks[i][earlier[1]]) {
					t.Fatalf("the clocks do not give the run's order:\n%s\n%s", earlier[0], match[0])
				}
			}
		}
	}
}

func TestGraphvizDrawsEachGraph(t *testing.T) {
	dot, err := exec.LookPath("dot")
	if err != nil {
		browsertest.Missing(t, "dot")
	}
	for _, graph := range Graphs {
		for _, wanted := range []filter.Filter{{}, {Kinds: []string{"recv"}}} {
			command := exec.Command(dot, "-Tsvg")
			command.Stdin = bytes.NewReader(written(t, func(w io.Writer) error { return subsetOf(t, marked(t), wanted).DOT(w, graph) }))
			output, err := command.CombinedOutput()
			var picture struct {
				Parts []struct {
					Class string   `xml:"class,attr"`
					Title string   `xml:"title"`
					Texts []string `xml:"text"`
				} `xml:"g>g"`
			}
			if err != nil || !bytes.HasPrefix(output, []byte("<?xml")) || xml.Unmarshal(output, &picture) != nil {
				t.Fatalf("%s: %v\n%s", graph, err, output)
			}
			text := ""
			for _, part := range picture.Parts {
				text += strings.Join(part.Texts, "\n") + "\n"
				if part.Class == "node" && slices.Equal(part.Texts, []string{part.Title}) {
					t.Errorf("%s: an edge leads to %s, which is no node", graph, part.Title)
				}
			}
			for _, name := range markup {
				if !strings.Contains(text, name) {
					t.Errorf("%s: %s did not stay text in\n%s", graph, name, text)
				}
			}
		}
	}
}

func TestMermaidStopsWithinItsLimits(t *testing.T) {
	run := random(t, 1, 3000)
	for _, graph := range []Graph{Events, Groups} {
		s, warned := subsetOf(t, run, filter.Filter{}), false
		s.warn = func(string) { warned = true }
		text := string(written(t, func(w io.Writer) error { return s.Mermaid(w, graph) }))
		if !warned || !strings.Contains(text, cutNote) || len(text) >= 50_000 || strings.Count(text, "--> ") > 500 {
			t.Errorf("%s: warned is %v, with %d bytes", graph, warned, len(text))
		}
		if all := written(t, func(w io.Writer) error { return subsetOf(t, run, filter.Filter{Limit: 9999}).Mermaid(w, graph) }); len(all) < 100_000 {
			t.Errorf("%s: a limit of the user's gave only %d bytes", graph, len(all))
		}
	}
}

func TestMermaidSequence(t *testing.T) {
	dir := t.TempDir()
	historytest.Sample(t, dir, "app")
	s := subsetOf(t, historytest.Open(t, dir), filter.Filter{})
	historytest.Golden(t, "sample.mmd", string(written(t, func(w io.Writer) error { return s.Mermaid(w, Events) })))
}
