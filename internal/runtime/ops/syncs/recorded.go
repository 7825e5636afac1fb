package syncs

import "github.com/ddgen/ddgen/logging/trace"

// Recorded returns the event that a replay is reproducing with the access, or nil.
//
//go:norace
func (a *Access) Recorded() *trace.Record { return a.step.Recorded }
