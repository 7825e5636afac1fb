package export

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/testenv/browsertest"
)

// inBrowser runs scripts in Chromium, and then an asynchronous function of input, whose result it decodes.
func inBrowser[Input, Result any](t *testing.T, scripts []string, function string, input Input) Result {
	browser, dir := browsertest.Start(t), t.TempDir()
	page := `<!DOCTYPE html><meta charset="utf-8"><body>`
	for i, script := range scripts {
		page += fmt.Sprintf(`<script src="%d.js"></script>`, i)
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".js")), []byte(script), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "page.html"), []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	browser.Open("file://" + filepath.Join(dir, "page.html"))
	return browsertest.Eval[Result](browser, "("+function+")(%s)", input)
}

// catapult returns the script of Chrome's trace viewer, which defined the Trace Event Format, and which Go ships for `go tool trace`.
func catapult(t *testing.T) []string {
	root, _ := exec.Command("go", "env", "GOROOT").Output()
	dir := filepath.Join(string(bytes.TrimSpace(root)), "src", "internal", "trace", "traceviewer", "static")
	viewer, err := os.ReadFile(filepath.Join(dir, "trace_viewer_full.html"))
	polyfill, _ := os.ReadFile(filepath.Join(dir, "webcomponents.min.js"))
	if err != nil {
		t.Skipf("this Go does not ship the trace viewer: %v", err)
	}
	scripts := []string{string(polyfill)}
	for _, script := range regexp.MustCompile(`(?s)<script[^>]*>(.*?)</script>`).FindAllSubmatch(viewer, -1) {
		scripts = append(scripts, string(script[1]))
	}
	return scripts
}

func TestChromeImportsPerfetto(t *testing.T) {
	scenes := []*subset{
		subsetOf(t, marked(t), filter.Filter{}), subsetOf(t, random(t, 1, 200), filter.Filter{}),
		subsetOf(t, random(t, 2, 200), filter.Filter{Kinds: []string{"recv"}}),
	}
	var traces []string
	for _, s := range scenes {
		traces = append(traces, string(written(t, s.Perfetto)))
	}
	type imported struct {
		Warnings []string
		Titles   map[string]string // by event
		Flows    map[string]bool   // relation, cause and effect
		Nested   int
	}
	models := inBrowser[[]string, []imported](t, catapult(t), `async traces => traces.map(text => {
		const model = new tr.Model(), options = new tr.importer.ImportOptions()
		options.showImportWarnings = false
		new tr.importer.Import(model, options).importTraces([text])
		const slices = model.getAllThreads().flatMap(thread => thread.sliceGroup.slices)
		return {
			warnings: model.importWarnings.map(warning => warning.message),
			titles: Object.fromEntries(slices.filter(slice => slice.args.id).map(slice => [slice.args.id, slice.title])),
			flows: Object.fromEntries(model.flowEvents.map(f => [[f.title, f.startSlice.args.id, f.endSlice.args.id].join(" "), true])),
			nested: slices.filter(slice => slice.parentSlice).length,
		}
	})`, traces)
	for i, s := range scenes {
		model, flows := models[i], 0
		if len(model.Warnings) > 0 || model.Nested > 0 {
			t.Errorf("subset %d: %d slices overlap others; warnings: %q", i, model.Nested, model.Warnings)
		}
		for e := range s.events() {
			if e.IsDelivery() && model.Titles[e.ID()] != "recv "+e.Object.Name() {
				t.Errorf("subset %d: %s has the title %q", i, e.ID(), model.Titles[e.ID()])
			}
			want := map[relation][]history.Ref{through: e.Through}
			if e.From.Exists() && !e.From.IsHidden() {
				want[message] = []history.Ref{e.From}
			}
			for relation, causes := range want {
				for _, cause := range causes {
					flows++
					if !model.Flows[fmt.Sprint(relation, " ", cause.ID(), " ", e.ID())] {
						t.Errorf("subset %d: no arrow from %s to %s", i, cause.ID(), e.ID())
					}
				}
			}
		}
		if flows < len(markup) {
			t.Errorf("subset %d has only %d arrows", i, flows)
		}
	}
}

// No Debian package has Mermaid, so DDGEN_TEST_MERMAID names the mermaid.min.js of its npm package.
func TestMermaidDrawsEachGraph(t *testing.T) {
	library, err := os.ReadFile(os.Getenv("DDGEN_TEST_MERMAID"))
	if err != nil {
		t.Skip("DDGEN_TEST_MERMAID does not name mermaid.min.js")
	}
	var diagrams []string
	for _, graph := range Graphs {
		diagrams = append(diagrams, string(written(t, func(w io.Writer) error { return subsetOf(t, marked(t), filter.Filter{}).Mermaid(w, graph) })))
	}
	texts := inBrowser[[]string, []string](t, []string{string(library)}, `async diagrams => {
		const texts = []
		for (const diagram of diagrams) {
			const holder = document.createElement("div")
			holder.innerHTML = (await mermaid.render("d" + texts.length, diagram)).svg
			holder.querySelectorAll("style").forEach(style => style.remove())
			texts.push(holder.textContent)
		}
		return texts
	}`, diagrams)
	for i, graph := range Graphs {
		for _, name := range markup {
			// A label loses a space wherever it is wrapped.
			if !strings.Contains(strings.ReplaceAll(texts[i], " ", ""), strings.ReplaceAll(name, " ", "")) {
				t.Errorf("%s: %s did not stay text in\n%s", graph, name, texts[i])
			}
		}
	}
}
