package export

import (
	"cmp"
	"context"
	"encoding/json"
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
	part, err := newSubset(run, r.Filter, r.Warn)
	if err != nil {
		return err
	}
	switch r.Format {
	case "dot":
		return part.DOT(w, r.Graph)
	case "mermaid":
		return part.Mermaid(w, r.Graph)
	case "otlp":
		return part.OTLP(w)
	case "perfetto":
		return part.Perfetto(w)
	case "shiviz":
		return part.ShiViz(w)
	}
	return fmt.Errorf("unknown format %q", r.Format)
}

// Send is [Request.Write] for spans that go to a collector. It returns a line that says what was sent.
func (r Request) Send(ctx context.Context, to *collector.Collector, run *history.Run) (string, error) {
	if err := r.prepare(run); err != nil {
		return "", err
	}
	part, err := newSubset(run, r.Filter, r.Warn)
	if err != nil {
		return "", err
	}
	taken, err := part.Send(ctx, to)
	if err != nil {
		return "", fmt.Errorf("%w; it took %s", err, display.Count(taken, "span"))
	}
	return fmt.Sprintf("sent %s to %s as trace %s", display.Count(taken, "span"), to, part.TraceID()), nil
}

// prepare matches the model, which needs the program's data, and then takes that data out of all that a format can read.
func (r *Request) prepare(run *history.Run) (err error) {
	r.Match, err = viewer.NewMatch(run, r.Model, match.Options{Consent: r.Consent})
	if err != nil {
		return err
	}
	if r.Values {
		redact.Facts(run)
		return nil
	}
	redact.Run(run)
	if r.Match != nil {
		r.Match.Report = redact.Match(r.Match.Report)
	}
	return nil
}

// Send posts the subset's spans in batches, and returns how many the collector took. It stops at
// a batch that cannot be delivered. If the collector only rejects some spans, it fails at the end.
func (s *subset) Send(ctx context.Context, to *collector.Collector) (taken int64, err error) {
	var rejected int64
	var reason, warning string
	for batch, err := range s.batches() {
		if err != nil {
			return taken, err
		}
		body, err := json.Marshal(request{batch})
		if err != nil {
			return taken, err
		}
		receipt, err := to.Export(ctx, body)
		if err != nil {
			return taken, fmt.Errorf("%s: %w", to, err)
		}
		var sent int64
		for _, resource := range batch {
			sent += int64(len(resource.ScopeSpans[0].Spans))
		}
		lost := min(max(receipt.Rejected, 0), sent)
		taken += sent - lost
		rejected += lost
		switch {
		case lost > 0:
			reason = cmp.Or(reason, receipt.Message)
		case receipt.Message != "" && receipt.Message != warning:
			warning = receipt.Message
			s.warn("the collector says: " + warning)
		}
	}
	if rejected > 0 {
		return taken, fmt.Errorf("%s rejected %s: %s", to, display.Count(rejected, "span"), cmp.Or(reason, "it gave no reason"))
	}
	return taken, nil
}
