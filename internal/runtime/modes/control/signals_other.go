//go:build !linux

package control

// takeSignals has no way here to hasten a signal that is on its way to the process.
func takeSignals() {}
