//go:build !linux

package control

// hasChild has no way here to look for a child without taking its status from the program.
func hasChild() bool { return false }
