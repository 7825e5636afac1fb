package export

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/ui/export/collector"
)

// Send posts the scene's spans in batches, and returns how many the collector took. It stops at
// a batch that cannot be delivered. If the collector only rejects some spans, it fails at the end.
func (s *Scene) Send(ctx context.Context, to *collector.Collector) (taken int64, err error) {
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
