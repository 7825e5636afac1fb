// Package replay has the choosers that decide what a controlled program does
// next. They know nothing of the runtime that obeys them.
//
// A [Script] follows a recording. It keeps the recorded order of the events on
// each object, not one order of all events, since that could contradict
// synchronisation inside uninstrumented code.
//
// A [Planner] finds the least that must be executed to replay a part of a recording,
// given its checkpoints and logged messages.
//
// A [Search] makes up a schedule from a [Plan], one goroutine at a time.
package replay
