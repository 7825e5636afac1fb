// Package replay makes a program follow its recording. It keeps the recorded
// order of the events on each object, not one order of all events, since that
// could contradict synchronisation inside uninstrumented code.
package replay
