package viewer

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/ui/viewer/diagram"
)

// Measures of the picture, in pixels.
const (
	margin    = 20
	rowHeight = 22
	letter    = 7.25 // the width of one, in a monospaced font of 12 pixels
)

// maxPictureEvents bounds a picture, which has a row for each event.
const maxPictureEvents = 2000

// pictureStyle has the page's light colors.
const pictureStyle = `text{font:12px ui-monospace,Menlo,Consolas,"DejaVu Sans Mono",monospace;fill:#1a2230;dominant-baseline:central;white-space:pre}` +
	`.bold{font-weight:600}.muted{fill:#626d7e}.alarm{fill:#d42f3c}.cut{fill:#b9339b}.life{stroke:#c5ccd6;stroke-width:1.5}.wait{stroke-dasharray:1.5 3.5}`

var pictureHues = [...]string{"#2468d8", "#0c9273", "#d2691a", "#8a4fd6", "#0b8fb0", "#c2458c", "#6f8c12", "#96683c"}

// WriteSVG draws the space-time diagram as a still picture. Time runs down, so that each event has a line of text.
func WriteSVG(w io.Writer, run *history.Run, options Options) error {
	v, err := New(run, options)
	if err != nil {
		return err
	}
	return v.writeSVG(w, maxPictureEvents)
}

// A picture draws a plan as an SVG image.
type picture struct {
	*plan
	body  strings.Builder
	width float64
	top   float64 // of the first row
}

func (v *Viewer) writeSVG(w io.Writer, events int) error {
	o := v.overview()
	p := &picture{plan: newPlan(v.index, v.extract(o, events, 0)), top: margin + 8, width: 320}
	var names []string
	for _, process := range o.Processes {
		names = append(names, process.ID)
	}
	title := display.Clip(strings.Join(names, ", "), 80) + ": " + display.Count(o.Events, "event")
	p.line("bold", title)
	for _, f := range o.Findings[:min(len(o.Findings), 5)] {
		p.line("alarm", string(f.Kind)+": "+f.Title)
	}
	for _, note := range o.Notes {
		p.line("muted", note)
	}
	if o.LeftOut != "" {
		p.line("muted", o.LeftOut)
	}
	p.drawHeads()
	p.drawLives()
	p.drawArrows()
	p.drawRows()
	width, height := p.width+margin, p.y(len(p.rows))+margin/2
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" role="img">`+"\n", width, height)
	fmt.Fprintf(out, "<title>%s</title>\n<style>%s</style>\n"+`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n%s</svg>\n", html.EscapeString(title), pictureStyle, p.body.String())
	return out.Flush()
}

func (p *picture) printf(format string, args ...any) { fmt.Fprintf(&p.body, format+"\n", args...) }

func (p *picture) x(n diagram.Item) float64 {
	return margin + 12 + float64(p.columnOf[p.unitOf(n)])*p.pitch()
}
func (p *picture) y(row int) float64 { return p.top + float64(row)*rowHeight }

// pitch returns the distance between columns.
func (p *picture) pitch() float64 { return max(12, min(44, 480/float64(max(p.columns, 1)))) }

func widthOf(text string) float64 { return letter * float64(utf8.RuneCountInString(text)) }

// text writes clean text.
func (p *picture) text(x, y float64, class, text string) {
	if text != "" {
		p.printf(`<text x="%.1f" y="%.1f" class="%s">%s</text>`, x, y, class, html.EscapeString(text))
		p.width = max(p.width, x+widthOf(text))
	}
}

// line adds a line above the diagram.
func (p *picture) line(class, text string) {
	p.text(margin, p.top, class, display.Clip(text, 180))
	p.top += 18
}

// drawHeads names the columns, unless they are shared.
func (p *picture) drawHeads() {
	p.top += 14
	if p.columns < len(p.units) {
		return
	}
	var tallest float64
	for _, unit := range p.units {
		tallest = max(tallest, 0.6*widthOf(unit.name))
	}
	p.top += tallest + 10
	for _, unit := range p.units {
		p.printf(`<text transform="translate(%.1f %.1f) rotate(-35)" class="bold">%s</text>`, p.x(p.rows[unit.first].node)-2, p.top-20, html.EscapeString(unit.name))
	}
}

func (p *picture) drawLives() {
	for _, unit := range p.units {
		x, end := p.x(p.rows[unit.last].node), unit.last
		if p.Wants[p.rows[end].node] != nil && unit.members == 1 {
			end = unit.beforeLast
			p.printf(`<path d="M%.1f %.1fV%.1f" class="life wait"/>`, x, p.y(end), p.y(unit.last))
		}
		p.printf(`<path d="M%.1f %.1fV%.1f" class="life"/>`, x, p.y(unit.first), p.y(end))
	}
}

func colorOf(shape *diagram.Shape) string {
	switch {
	case shape.Alarm:
		return "#d42f3c"
	case shape.Hue > 0:
		return pictureHues[(shape.Hue-1)%len(pictureHues)]
	}
	return "#626d7e"
}

func (p *picture) drawArrows() {
	for to, r := range p.rows {
		if r.node == diagram.NoItem {
			continue
		}
		for _, passage := range p.Passages[r.node] {
			p.arrow(passage.Sender, p.tailY(passage), to, true)
		}
		direct := func(cause diagram.Item, message bool) {
			if p.Shape[cause] != 0 && p.shape(cause).Category != diagram.CategoryLibrary && p.shape(r.node).Category != diagram.CategoryLibrary {
				p.arrow(cause, p.y(p.rowOf[cause]), to, message)
			}
		}
		if from := p.From[r.node]; from != diagram.NoItem {
			direct(from, true)
		}
		for _, cause := range p.causesOf(r.node) {
			if kind := p.shape(cause).Kind; kind != "recv" && p.Lane[cause] != p.Lane[r.node] {
				direct(cause, diagram.PassesBytes(p.shape(cause), p.shape(r.node)))
			}
		}
	}
}

// tailY returns the height at which a passage leaves its sender's line. Within a call, that is between two rows.
func (p *picture) tailY(passage diagram.Passage[diagram.Item]) float64 {
	row := p.rowOf[passage.Sender]
	if passage.Tail == passage.Sender {
		return p.y(row)
	}
	for row > 0 && (p.rows[row-1].node == diagram.NoItem || p.Step[p.rows[row-1].node] > p.Step[passage.Tail]) {
		row--
	}
	return p.y(row) - rowHeight/2
}

func (p *picture) arrow(from diagram.Item, y1 float64, to int, message bool) {
	x1, x2, y2 := p.x(from), p.x(p.rows[to].node), p.y(to)
	bendX, bendY := (x1+x2)/2, (y1+y2)/2
	if x1 == x2 {
		bendX += min(p.pitch(), 26)
	}
	length := math.Hypot(x2-bendX, y2-bendY)
	dx, dy := (x2-bendX)/length, (y2-bendY)/length
	class, stroke := "message", `stroke-width="1.5"`
	if !message {
		class, stroke = "cause", `stroke-dasharray="3 3" opacity=".7"`
	}
	color := colorOf(p.shape(from))
	p.printf(`<g class="%s"><path d="M%.1f %.1fQ%.1f %.1f %.1f %.1f" fill="none" stroke="%s" %s/><path d="M%.1f %.1fl%.1f %.1f %.1f %.1fz" fill="%[8]s"/></g>`,
		class, x1, y1, bendX, bendY, x2-10*dx, y2-10*dy, color, stroke, x2-5*dx, y2-5*dy, -7*dx-3*dy, -7*dy+3*dx, 6*dy, -6*dx)
}

// cells returns the text of an event's row.
func (p *picture) cells(n diagram.Item) [4]string {
	lane, shape := p.Lanes[p.Lane[n]], p.shape(n)
	who, what := lane.Name+" "+lane.ID, shape.Label
	if lane.Name == lane.ID {
		who = lane.ID
	}
	if value := p.Values[n]; value != "" {
		what += " " + value
	}
	if shape.Doubt {
		what += " (foreign or unsure)"
	} else if shape.Open {
		what += " (never received)"
	}
	return [...]string{display.Clip(who, 36), display.Clip(what, 48), diagram.Base(shape.Pos), display.Clip(shape.Source, 72)}
}

func (p *picture) drawRows() {
	var widths [4]float64
	for _, r := range p.rows {
		if r.node != diagram.NoItem {
			for i, cell := range p.cells(r.node) {
				widths[i] = max(widths[i], widthOf(cell))
			}
		}
	}
	left := margin + 12 + float64(p.columns)*p.pitch()
	for i, r := range p.rows {
		y := p.y(i)
		if r.node == diagram.NoItem {
			p.printf(`<path d="M%d %.1fH%.1f" stroke="#b9339b" stroke-width="1.5"/>`, margin, y, left-8)
			p.text(left, y, "bold cut", r.caption)
			continue
		}
		shape, x := p.shape(r.node), left
		radius, fill := 3.0, colorOf(shape)
		if shape.Hue > 0 || shape.Alarm {
			radius = 4
		}
		if shape.Kind == "recv" || shape.Kind == "net-read" || shape.Kind == "pipe-read" || shape.Category == diagram.CategoryLibrary || shape.Kind == "waiting" {
			fill = "#fff"
		}
		p.printf(`<circle cx="%.1f" cy="%.1f" r="%.0f" fill="%s" stroke="%s" stroke-width="1.6"><title>%s@%d</title></circle>`,
			p.x(r.node), y, radius, fill, colorOf(shape), html.EscapeString(p.Lanes[p.Lane[r.node]].ID), p.Seq[r.node])
		classes := [...]string{"muted", "bold", "muted", "muted"}
		if shape.Alarm {
			classes[1] = "bold alarm"
		}
		for column, cell := range p.cells(r.node) {
			p.text(x, y, classes[column], cell)
			x += widths[column] + 2*letter
		}
	}
}
