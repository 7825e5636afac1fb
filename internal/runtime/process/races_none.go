//go:build !race

package process

func sawRace() bool { return false }
