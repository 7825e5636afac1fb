package export

import (
	"context"
	"fmt"
	"io"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/query/match"
	"github.com/ddgen/ddgen/internal/ui/export/collector"
	"github.com/ddgen/ddgen/internal/ui/redact"
	"github.com/ddgen/ddgen/internal/ui/viewer"
)

// Formats lists what [Request.Write] can write.
var Formats = []string{"dot", "html", "mermaid", "otlp", "perfetto", "shiviz", "svg"}

// A Request is what to export of a run.
type Request struct {
	viewer.Options             // every format uses its Filter and Warn
	Format         string      // one of [Formats]
	Graph          Graph       // for dot and mermaid
	Model          *model.File // for html; may be nil
	Values         bool        // include the program's data
}

// Write exports run. Unless Values is set, it first takes the program's data out of run.
func (r Request) Write(w io.Writer, run *history.Run) error {
	if err := r.prepare(run); err != nil {
		return err
	}
	switch r.Format {
	case "svg":
		return viewer.WriteSVG(w, run, r.Options)
	case "html":
		return viewer.WriteHTML(w, run, r.Options)
	}
	scene, err := NewScene(run, r.Filter, r.Warn)
	if err != nil {
		return err
	}
	switch r.Format {
	case "dot":
		return scene.DOT(w, r.Graph)
	case "mermaid":
		return scene.Mermaid(w, r.Graph)
	case "otlp":
		return scene.OTLP(w)
	case "perfetto":
		return scene.Perfetto(w)
	case "shiviz":
		return scene.ShiViz(w)
	}
	return fmt.Errorf("unknown format %q", r.Format)
}

// Send is [Request.Write] for spans that go to a collector. It returns a line that says what was sent.
func (r Request) Send(ctx context.Context, to *collector.Collector, run *history.Run) (string, error) {
	if err := r.prepare(run); err != nil {
		return "", err
	}
	scene, err := NewScene(run, r.Filter, r.Warn)
	if err != nil {
		return "", err
	}
	taken, err := scene.Send(ctx, to)
	if err != nil {
		return "", fmt.Errorf("%w; it took %s", err, display.Count(taken, "span"))
	}
	return fmt.Sprintf("sent %s to %s as trace %s", display.Count(taken, "span"), to, scene.TraceID()), nil
}

// prepare matches the model, which needs the program's data, and then takes that data out of all that a format can read.
func (r *Request) prepare(run *history.Run) (err error) {
	r.Match, err = viewer.NewMatch(run, r.Model, match.Options{})
	if err != nil || r.Values {
		return err
	}
	redact.Run(run)
	if r.Match != nil {
		r.Match.Report = redact.Match(r.Match.Report)
	}
	return nil
}
