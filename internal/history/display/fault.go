package display

import (
	"fmt"

	"github.com/ddgen/ddgen/internal/base/netfault"
	"github.com/ddgen/ddgen/internal/history"
)

// Fault says what a fault did, as seen from the goroutine whose dial, write or read it struck.
func Fault(f history.Fault) string {
	with := ""
	if f.Companion != "" {
		with = " and the listener at " + Clean(f.Companion)
	}
	switch f.Kind() {
	case netfault.ShortRead:
		return "it gets only some of the bytes that have come"
	case netfault.Delay:
		return fmt.Sprintf("that takes %v to arrive", f.Duration())
	case netfault.Refusal:
		return "the connection is refused"
	case netfault.Reset:
		return "the connection is reset"
	case netfault.Stall:
		return fmt.Sprintf("the connection stalls for %v", f.Duration())
	case netfault.LostAnswer:
		return "the answer is lost, and the connection is reset"
	case netfault.Partition:
		return fmt.Sprintf("a partition cuts it%s off for %v", with, f.Duration())
	case netfault.OneWay:
		return fmt.Sprintf("a one-way partition holds up all that comes from it%s, for %v", with, f.Duration())
	}
	return f.String()
}
