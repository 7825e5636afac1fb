//go:build race

package process

import "runtime"

// sawRace reports whether the race detector will turn an exit status of 0 into its own.
func sawRace() bool { return runtime.RaceErrors() > 0 }
