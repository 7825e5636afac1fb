package viewer

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/testenv/browsertest"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

// A page is the viewer in a browser. Each action returns once the page has drawn its outcome.
type page struct {
	*browsertest.Browser
	t testing.TB
}

func (p page) settle() {
	p.t.Helper()
	outcome := browsertest.Eval[struct {
		Complaint string
		Planted   bool
	}](p.Browser, `(async () => {
		while (document.body.ariaBusy !== "false") await new Promise(changed => new MutationObserver(changed).observe(document.body, {attributes: true}))
		return {complaint: document.querySelector("#toast.error")?.textContent, planted: !!document.querySelector("#planted")}
	})()`)
	if outcome.Complaint != "" {
		p.t.Fatalf("the page complains: %s", outcome.Complaint)
	} else if outcome.Planted {
		p.t.Fatal("a name from the program became an element")
	}
}

func (p page) open(address string) {
	p.t.Helper()
	p.Open(address)
	browsertest.Eval[any](p.Browser, `import(document.querySelector("#data") ? "ddgen/main.js" : "./main.js").then(main => { window.main = main })`)
	p.settle()
}

func (p page) press(keys ...string) {
	p.t.Helper()
	for _, key := range keys {
		p.Press(key)
		p.settle()
	}
}

func (p page) text(selector string) string {
	return browsertest.Eval[string](p.Browser, `[...document.querySelectorAll(%s)].map(e => e.textContent).join("\n")`, selector)
}

func (p page) expect(selector string, texts ...string) {
	p.t.Helper()
	for _, want := range texts {
		if got := p.text(selector); !strings.Contains(got, want) {
			p.t.Fatalf("%s lacks %q:\n%s", selector, want, got)
		}
	}
}

func (p page) expectSelected(id string) {
	p.t.Helper()
	if got := p.text("#event h2 .pos"); got != id {
		p.t.Fatalf("%q is selected, want %q", got, id)
	}
}

// click clicks on the first element that holds text.
func (p page) click(selector, text string) {
	p.t.Helper()
	p.Drag(browsertest.Eval[browsertest.Point](p.Browser, `(() => {
		const element = [...document.querySelectorAll(%s)].find(e => e.textContent.includes(%s))
		element.scrollIntoView({block: "center", inline: "center"})
		const box = element.getBoundingClientRect()
		return {x: box.x + box.width / 2, y: box.y + box.height / 2}
	})()`, selector, text))
	p.settle()
}

// pointOf returns the pixel at which the diagram has an event.
func (p page) pointOf(id string) browsertest.Point {
	return browsertest.Eval[browsertest.Point](p.Browser, `(async ({source, diagram: {camera, canvas, rows, lens}}) => {
		const [event, box] = [await source.detail({...lens, id: %s}), canvas.getBoundingClientRect()]
		return {x: box.x + camera.x(event.x), y: box.y + camera.y(rows.ofLane[event.lane])}
	})(main.app)`, id)
}

// hasInk reports whether the diagram is painted, and opaquely, at a pixel.
func (p page) hasInk(at browsertest.Point) bool {
	return browsertest.Eval[bool](p.Browser, `(({X, Y}, box) =>
		diagram.getContext("2d").getImageData(X - box.x, Y - box.y, 1, 1).data[3] > 240)(%s, diagram.getBoundingClientRect())`, at)
}

func (p page) number(expression string) float64 {
	return browsertest.Eval[float64](p.Browser, expression)
}

func asFile(t testing.TB, run *history.Run, options Options) string {
	var file bytes.Buffer
	path := filepath.Join(t.TempDir(), "run.html")
	if err := WriteHTML(&file, run, options); err != nil {
		t.Fatal(err)
	} else if err := os.WriteFile(path, file.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return "file://" + path
}

func TestPage(t *testing.T) {
	browser := browsertest.Start(t)
	in := func(name string, drive func(*testing.T, page)) {
		t.Run(name, func(t *testing.T) { drive(t, page{browser.With(t), t}) })
	}
	for name, publish := range map[string]func(testing.TB, *history.Run, Options) string{"served": serve, "file": asFile} {
		in(name, func(t *testing.T, p page) {
			run := stuck(t)
			address := publish(t, run, Options{Name: "my run's", Match: stuckMatch(run)})
			p.open(address)
			for _, part := range []func(page){followMatch, followGraphs, inspectEvents, search, inspectCuts, play} {
				part(p)
			}
			for _, request := range p.Requests {
				if !strings.HasPrefix(request, address) {
					t.Errorf("the page asked for %s", request)
				}
			}
			followLink(p)
		})
	}
	in("opens on the finding", func(t *testing.T, p page) {
		p.open(serve(t, stuck(t), Options{}))
		p.expect("#finding", "deadlock", "mu.Lock()")
		p.expectSelected("main@7")
	})
	for name, publish := range map[string]func(testing.TB, *history.Run, Options) string{"served": serve, "file": asFile} {
		in("libraries, "+name, func(t *testing.T, p page) {
			p.open(publish(t, historytest.Open(t, historytest.Service(t, t.TempDir(), 2).Path), Options{}))
			unfoldLibraries(p)
		})
	}
	in("a crowd", foldAndPan)
	in("several processes", crossProcesses)
	in("a file answers as the server does", compareSources)
}

func followMatch(p page) {
	p.expect("#board", "does not match", "Mismatch in Round[3]", "jobs <- 1 // "+markup)
	p.click(".tree > details a", "Round")
	p.expectSelected("main@4")
	p.expect("#matches h2", "1 match")
}

func followGraphs(p page) {
	p.press("2")
	p.expect(".graph", "worker"+markup, "buffer of 2")
	p.click("a.node", "jobs")
	p.expect("#matches h2", "5 matches")
	p.press("3")
	p.click("#board button", "One by one")
	p.click("a.node", "jobs")
	p.expectSelected("main@4")
	p.expect("#matches h2", "2 matches")
	p.click("#tabs a", "Wait-for")
	p.expect(".edge-label.alarm", "waits to lock", "held by", "waits to send")
	p.click("a.node", "replies <- 2")
	p.expectSelected("main.1@5")
	p.press("Escape", "Escape", "0")
}

func inspectEvents(p page) {
	send := p.pointOf("main@4")
	if !p.hasInk(send) || p.hasInk(browsertest.Point{X: send.X + 20, Y: send.Y + 45}) {
		p.t.Fatal("the diagram has no sign where main@4 is")
	}
	p.Drag(send)
	p.settle()
	p.expectSelected("main@4")
	p.expect("#event", "app/main.go:14", "jobs <- 1 // "+markup+`\x1b`, "4 before", "1 concurrent", "8 after", "main 5", `ddgen debug --at main@4 'my run'\''s'`)
	for _, step := range [][2]string{{"]", "main.1@1"}, {"Shift+ArrowRight", "main.1@2"}, {"]", "main@6"}, {"[", "main.1@2"}, {"Home", "main@0"}, {"ArrowRight", "main@1"}} {
		p.press(step[0])
		p.expectSelected(step[1])
	}
	logical := p.number("main.app.diagram.layout.extent")
	p.press("t")
	if p.number("main.app.diagram.layout.extent") < 9000 || logical > 20 {
		p.t.Fatal("t does not go from steps to nanoseconds")
	}
	p.press("t", "Escape")
}

func search(p page) {
	p.press("/")
	p.Type("kind:send -goroutine:main.1")
	p.settle()
	p.expect("#matches h2", "2 matches")
	p.press("Enter", "n")
	p.expectSelected("main@5")
	p.click("#matches button", "Show only")
	if shown := p.number("main.app.diagram.layout.shown"); shown != 2 {
		p.t.Fatalf("the filter leaves %v events", shown)
	}
	p.click("#filters button", "Only")
	p.press("Escape")
}

func inspectCuts(p page) {
	p.click("#run a", "snapshot 1")
	p.expect("#cut", "In transit1 message", `</script>]]>--><i id=\"planted\">`, "ddgen debug --at snapshot:1")
	cut := p.number(`main.app.diagram.cuts.find(cut => cut.kind === "snapshot").x`)
	if before, after := p.number(`main.app.source.detail({id: "main@6"}).then(e => e.x)`), p.number(`main.app.source.detail({id: "main.1@3"}).then(e => e.x)`); cut <= before || cut >= after {
		p.t.Fatalf("the snapshot is at %v, not between %v and %v", cut, before, after)
	}
	p.press("Escape")
	p.click("#run a", "early")
	p.expect("#cut", markup)
	p.press("Escape")
	p.click("#run a", "epoch 1")
	p.click("#cut a.event", "worker")
	p.expect("#event", "main.1@3", "of epoch 1, just before")
}

func play(p page) {
	for range 3 {
		p.click("#player .speed", "")
	}
	p.expect("#player .speed", "8×")
	p.Drag(p.pointOf("main.1@3"))
	p.settle()
	p.press(" ")
	p.expectSelected("main.1@5")
}

func followLink(p page) {
	p.press("[", "Home", "w", "w", "d")
	where := "main.app.diagram.camera.from"
	before := p.number(where)
	p.open(browsertest.Eval[string](p.Browser, `(main.app.state.write(), location.href)`))
	p.expectSelected("main@0")
	if after := p.number(where); before < 0.5 || after < before-0.01 || after > before+0.01 {
		p.t.Fatalf("the link leads to %v, from %v", after, before)
	}
}

func foldAndPan(t *testing.T, p page) {
	p.open(serve(t, historytest.Open(t, crowd(t, 2000, 2000)), Options{}))
	rows, loaded := "main.app.diagram.rows.length", "main.app.diagram.scene.rows.length"
	if got := p.number(rows); got != 2 {
		t.Fatalf("folded, there are %v rows", got)
	}
	p.press("F")
	if p.number(rows) != 2001 || p.number(loaded) > 60 {
		t.Fatalf("unfolded, %v of %v rows are loaded", p.number(loaded), p.number(rows))
	}
	for range 3 {
		p.Drag(browsertest.Point{X: 600, Y: 690}, browsertest.Point{X: 600, Y: 400}, browsertest.Point{X: 600, Y: 140})
		p.settle()
	}
	if first := p.number("main.app.diagram.scene.rows[0].first"); first < 20 || p.number(loaded) > 60 {
		t.Fatalf("after a drag, %v rows are loaded from row %v", p.number(loaded), first)
	}
}

func unfoldLibraries(p page) {
	p.press("Escape")
	rows, shown := "main.app.diagram.rows.length", "main.app.diagram.layout.shown"
	folded := p.number(shown)
	if p.number(rows) != 2 {
		p.t.Fatalf("there are %v rows, want those of main and the handler", p.number(rows))
	}
	p.press("/")
	p.Type("http.Get")
	p.settle()
	p.expect("#matches h2", "3 matches")
	p.press("Enter", "n", "[")
	p.expect("#event", "handle", "Brought by libraries to", "http.Get")
	p.press("]")
	p.click("#unfold-call", "Unfold")
	p.expect("#event", "main.go:20", "net/http/http.go:100")
	if p.number(shown) <= folded || p.number(rows) != 2 {
		p.t.Fatalf("with one call unfolded, %v events are shown in %v rows", p.number(shown), p.number(rows))
	}
	p.press("U")
	if p.number(shown) != folded {
		p.t.Fatalf("folded again, %v events are shown, want %v", p.number(shown), folded)
	}
	p.press("U")
	if p.number(rows) != 4 {
		p.t.Fatalf("unfolded, there are %v rows", p.number(rows))
	}
	browsertest.Eval[any](p.Browser, `main.app.state.set({unfold: "", event: "main.2L@1"})`)
	p.settle()
	p.expect("#event", "net-dial")
	if p.number(rows) != 3 {
		p.t.Fatalf("a link into a library's goroutine leads to %v rows", p.number(rows))
	}
}

func crossProcesses(t *testing.T, p page) {
	dir := t.TempDir()
	client, server := historytest.Start(t, dir, "client"), historytest.Start(t, dir, "server")
	dialed, accepted := client.Main.Link(server.Main, "80")
	client.Main.Transmit(dialed, "<i id=planted>")
	server.Main.Take(accepted, "<i id=planted>")
	p.open(serve(t, historytest.Open(t, dir), Options{At: "client/main@3"}))
	p.expect("#title", "2 processes")
	p.press("]")
	p.expectSelected("server/main@2")
	p.expect("#event", "net-read", "<i id=planted>", "--at server/main@2 --process server")
}

// answers asks the page's source many questions, and returns each with its answer. What is absent, 0 or false is the same.
const answers = `(async ({source, run}) => {
	const lines = [], tidy = (key, value) => key === "node" || !value ? undefined :
		value.constructor === Object ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1)) : value
	const ask = async (what, question) => {
		const answer = await source[what](question)
		return lines.push(what + JSON.stringify([question, answer], tidy)), answer
	}
	await source.resource("cuts"), await source.resource("groups")
	const rows = Array.from({length: run.goroutines}, (_, lane) => [lane, 1])
	for (const lens of [{wall: false, only: []}, {wall: true, only: []}, {wall: false, only: [{not: true, ids: ["main.1"]}]},
		...run.libraries ? [{only: [], unfold: true}, {only: [], opened: ["main@8", "main.2L@3"]}] : []]) {
		const {extent} = await ask("layout", lens), {events} = await ask("find", {...lens, limit: 200})
		for (const {id} of events.filter((_, i) => i % Math.ceil(events.length / 5) === 0)) {
			await ask("detail", {...lens, id})
			await ask("find", {...lens, beyond: id, backward: true, terms: [{ids: ["main:1"], tag: "group", low: 3, high: 9}], limit: 3})
			await ask("scene", {...lens, from: extent / 4, to: extent, bin: Math.ceil(extent / 16), rows, selected: id, search: [{shapes: [2, 5]}]})
		}
	}
	return lines
})(main.app)`

func compareSources(t *testing.T, p page) {
	random := historytest.Random(t, t.TempDir(), 1, 100).Path
	for _, path := range []string{stuck(t).Path, random, historytest.Service(t, t.TempDir(), 2).Path} {
		var lines [2][]string
		for i, publish := range []func(testing.TB, *history.Run, Options) string{serve, asFile} {
			p.open(publish(t, historytest.Open(t, path), Options{}))
			lines[i] = browsertest.Eval[[]string](p.Browser, answers)
		}
		if len(lines[0]) != len(lines[1]) || len(lines[0]) < 30 {
			t.Fatalf("%d answers and %d", len(lines[0]), len(lines[1]))
		}
		for i := range lines[0] {
			if lines[0][i] != lines[1][i] {
				t.Fatalf("server: %s\nfile:   %s", lines[0][i], lines[1][i])
			}
		}
	}
}
