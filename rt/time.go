package rt

import (
	"time"

	"github.com/ddgen/ddgen/internal/runtime/ops/timing"
)

// Time stands in for package time, for the functions that read the clock or wait for it.
func Time(s Site) timePackage { return timePackage{s} }

type timePackage struct{ site Site }

func (p timePackage) Now() time.Time                  { return timing.Now(p.site) }
func (p timePackage) Since(t time.Time) time.Duration { return p.Now().Sub(t) }
func (p timePackage) Until(t time.Time) time.Duration { return t.Sub(p.Now()) }
func (p timePackage) Sleep(d time.Duration)           { timing.Sleep(p.site, d) }

func (p timePackage) After(d time.Duration) <-chan time.Time { return timing.After(p.site, d) }
func (p timePackage) NewTimer(d time.Duration) *time.Timer   { return timing.NewTimer(p.site, d) }
func (p timePackage) NewTicker(d time.Duration) *time.Ticker { return timing.NewTicker(p.site, d) }

func (p timePackage) AfterFunc(d time.Duration, f func()) *time.Timer {
	return timing.AfterFunc(p.site, d, f)
}

func (p timePackage) Tick(d time.Duration) <-chan time.Time {
	if d <= 0 {
		return nil
	}
	return p.NewTicker(d).C
}

// Timer stands in for t as the receiver of its methods.
func Timer(s Site, t *time.Timer) timer { return timer{s, t} }

type timer struct {
	site Site
	real *time.Timer
}

func (t timer) Stop() bool                 { return timing.Stop(t.site, t.real) }
func (t timer) Reset(d time.Duration) bool { return timing.Reset(t.site, t.real, d) }

// Ticker stands in for t as the receiver of its methods.
func Ticker(s Site, t *time.Ticker) ticker { return ticker{s, t} }

type ticker struct {
	site Site
	real *time.Ticker
}

func (t ticker) Stop()                 { timing.StopTicker(t.site, t.real) }
func (t ticker) Reset(d time.Duration) { timing.ResetTicker(t.site, t.real, d) }
