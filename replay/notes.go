package replay

import "github.com/ddgen/ddgen/logging/trace"

// The notes that only a replay reads.
const (
	// Piped follows main's Start if the standard input was a pipe, a socket or a file.
	Piped trace.Kind = 192 + iota
	// Expiry gives in Value the context whose deadline explains the event before it: the
	// Start of a context's AfterFunc, or a Cancel that found its context alive and yet came too late.
	// It also follows a Context that was born past its own deadline, and then Cause is the parent.
	Expiry
)
