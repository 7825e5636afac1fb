// Package logging decides, as a program runs, which of its messages to log.
//
// Checkpoints cut each goroutine's life into intervals. To replay an interval,
// each message that it receives must either be in the log or be sent again, by
// replaying the sender's interval too, and so on. That closure is the interval's
// replay set. Logging nothing can make it the whole run: the domino effect.
// A [Policy] logs few messages and yet keeps it small.
//
// Each goroutine holds an [Interval], and each message carries a copy of its sender's:
//
//	mine := policy.Start(goroutine, epoch)   // or policy.Spawn(parents, goroutine)
//	mine = policy.Checkpoint(mine, epoch)    // at a checkpoint
//	if policy.Receive(&mine, senders) {      // at a receive
//		// log the message
//	}
//
// The package keeps no state and does no I/O. Package trace is the file format.
package logging
