// Package replay decides what a controlled program executes. It knows nothing of the runtime that obeys it.
//
// A [Planner] finds the least that must be executed to replay a part of a recording,
// given its checkpoints and logged messages.
//
// A [Search] makes up a schedule from a [Plan], one goroutine at a time.
package replay
