//go:build !unix

package quiesce

// A NetworkPoll has nothing to do here, where no connection is recorded.
type NetworkPoll struct{}

// Wake does nothing.
func (*NetworkPoll) Wake() {}
