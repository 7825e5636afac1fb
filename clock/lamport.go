// Package clock has the logical clocks that order the events of a run.
//
// A [Lamport] clock is one number that grows along every causal chain. A
// [Vector] clock is larger, and also tells which events are concurrent.
package clock

// A Lamport is a logical time. If event a happens before event b, then a's
// time is less than b's. The converse does not hold.
type Lamport uint64

// Next returns the time of an event that follows events at t and at cause.
func (t Lamport) Next(cause Lamport) Lamport { return max(t, cause) + 1 }
