//go:build !linux

package scheduler

// hasChild has no way here to look for a child without taking its status from the program.
func (s *scheduler) hasChild() bool { return false }

// takeSignals has no way here to hasten a signal that is on its way to the process.
func takeSignals() {}
