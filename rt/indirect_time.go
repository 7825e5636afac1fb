package rt

import (
	"time"

	"github.com/ddgen/ddgen/internal/runtime/promotion"
)

type (
	indirectTicker  indirect
	indirectContext indirect
)

type hasTimerStop interface{ Stop() bool }

// ViaTimerStop stands in for x as the receiver of Stop, which may be a timer's.
func ViaTimerStop(s Site, x hasTimerStop) hasTimerStop { return via[indirect](s, x, promotion.Stop) }

func (i indirect) Stop() bool { return resolve[hasTimerStop](i, promotion.Stop).Stop() }

type hasTimerReset interface{ Reset(d time.Duration) bool }

// ViaTimerReset stands in for x as the receiver of Reset, which may be a timer's.
func ViaTimerReset(s Site, x hasTimerReset) hasTimerReset {
	return via[indirect](s, x, promotion.Reset)
}

func (i indirect) Reset(d time.Duration) bool {
	return resolve[hasTimerReset](i, promotion.Reset).Reset(d)
}

type hasTickerStop interface{ Stop() }

// ViaTickerStop stands in for x as the receiver of Stop, which may be a ticker's.
func ViaTickerStop(s Site, x hasTickerStop) hasTickerStop {
	return via[indirectTicker](s, x, promotion.Stop)
}

func (i indirectTicker) Stop() { resolve[hasTickerStop](indirect(i), promotion.Stop).Stop() }

type hasTickerReset interface{ Reset(d time.Duration) }

// ViaTickerReset stands in for x as the receiver of Reset, which may be a ticker's.
func ViaTickerReset(s Site, x hasTickerReset) hasTickerReset {
	return via[indirectTicker](s, x, promotion.Reset)
}

func (i indirectTicker) Reset(d time.Duration) {
	resolve[hasTickerReset](indirect(i), promotion.Reset).Reset(d)
}

type hasContextDone interface{ Done() <-chan struct{} }

// ViaContextDone stands in for x as the receiver of Done, which may be a context's.
func ViaContextDone(s Site, x hasContextDone) hasContextDone {
	return via[indirectContext](s, x, promotion.Done)
}

func (i indirectContext) Done() <-chan struct{} {
	return resolve[hasContextDone](indirect(i), promotion.Done).Done()
}

type hasContextErr interface{ Err() error }

// ViaContextErr stands in for x as the receiver of Err, which may be a context's.
func ViaContextErr(s Site, x hasContextErr) hasContextErr {
	return via[indirectContext](s, x, promotion.Err)
}

func (i indirectContext) Err() error { return resolve[hasContextErr](indirect(i), promotion.Err).Err() }
