package trace

import "strings"

// This file sorts what happens in libraries by how much it can matter to the user's code.

// GuardsMemory reports whether k is an event of a lock, an atomic variable, a sync.Map, a pool or a Once.
// A library that has no others only keeps its own memory in order.
//
//go:norace
func (k Kind) GuardsMemory() bool { return Lock <= k && k <= Busy || Once <= k && k <= Get }

// Communicates reports whether an event of kind k may pass something between goroutines or processes, or wait for a while.
// A call into a library that has no such event is, to its caller, like any computation.
//
//go:norace
func (k Kind) Communicates() bool {
	switch k {
	case Make, Now, Arm, Stop, Random, Range, Context:
		return false
	}
	return !k.GuardsMemory()
}

// IsLogging reports whether a package is log, log/slog or a part of that. Their locks and pools order
// the goroutines that happen to log, and no program can rely on that order.
//
//go:norace
func IsLogging(importPath string) bool {
	return importPath == "log" || importPath == "log/slog" || strings.HasPrefix(importPath, "log/slog/")
}

// InLogging reports whether the operation stands in a package that [IsLogging].
func (s *Site) InLogging() bool { return s.Library && IsLogging(s.Actual().Package) }
