// Package quiesce finds out whether a program is at rest, for the modes that
// read its memory or decide for it what happens next.
//
// A mode knows which goroutines are at the gate. Of the others it knows nothing, since
// they may be computing, or blocked for good in uninstrumented code. Only Go can
// tell, in a dump of all stacks, which stops the world and so is taken sparingly.
//
//   - A [View] is one dump, and answers what goroutines are doing.
//   - A [Patience] says how long each activity is worth waiting for.
//   - A [Poller] paces a wait, and says when the next view is due.
//   - A [Barrier] joins the three: it holds goroutines at the gate and waits for the rest.
//   - A [Yielder] needs no view, in a process that has one processor.
//   - An [IdleTimer] tells a watchdog how long nothing has happened.
//
// The clock and the dump come from a [System], so that tests can supply them.
package quiesce
