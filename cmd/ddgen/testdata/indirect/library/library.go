//ddgen:ignore it stands for a dependency

// Package library works the timers that it is handed.
package library

import "time"

func Stop(t *time.Timer) bool                     { return t.Stop() }
func Reset(t *time.Timer, d time.Duration) bool   { return t.Reset(d) }
func StopTicker(t *time.Ticker)                   { t.Stop() }
func ResetTicker(t *time.Ticker, d time.Duration) { t.Reset(d) }
