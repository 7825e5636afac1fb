// Package replay makes a program do again what its recording says that it did.
//
// A [Replay] is a state machine. It starts no goroutine, takes no lock, reads no clock and never blocks.
// Its caller, the driver, tells it what each goroutine is about to do and has done, and parks and wakes
// goroutines as it says. ddgen's runtime is one driver, and the example is another.
//
// # Use
//
// Make a Replay of a trace with [New], and call [Replay.Start] for each goroutine that appears.
// [Replay.Identify] finds the number of one that no recorded go statement started. Then, for each operation:
//
//  1. Call [Goroutine.Arrive]. It returns the recorded event to repeat, and so which case a select must take.
//  2. Call [Goroutine.Ready]. While it reports false, park the goroutine.
//  3. Do the operation, and pass its event to [Goroutine.Logged].
//  4. Call [Goroutine.Leave] and, as in step 2, Ready, before the program sees the result.
//
// After any of these calls, wake the goroutines that [Replay.NextWoken] returns. Each of them asks Ready again.
// A call that returns a [Divergence] ends the replay, and [Replay.CompletedBy] tells when every event has been repeated.
//
// A replay can also stand still. While [Replay.Progress] does not change, call [Replay.Judge] and [Replay.Relent] from
// time to time, and collect garbage if [Replay.AwaitsCollector]. For an edited program, see [Goroutine.Align].
// For what a program asks of the system, see [Goroutine.Ask].
//
// # What a goroutine waits for
//
// A replay keeps the recorded order of the events on each object. It does not keep one order of
// all events, since that could contradict synchronisation inside uninstrumented code, and hang.
//
// No time passes in a replay. Each sleep or timer that ended in the recording began a new era, and in
// the replay it ends when all earlier eras have been repeated. That keeps in order what only sleeps ordered.
//
// A context is cancelled only after those derived from it that ended first,
// and a goroutine ends the process only after all other events.
//
// A replay may follow a route, which package planner makes, and then leaves events out. Where those gave the
// others their order, a goroutine waits instead until all have come to everything earlier than its event.
//
// # Concurrency
//
// The driver must serialise its calls, except where a method says otherwise.
//
// The driver's lock may be one that the race detector cannot see, so that it does not hide the program's races.
// Therefore every function that touches changing state is marked //go:norace, and uses no closure, append, copy or
// map write, which that mark does not reach. What [New] makes and nothing changes afterwards may be read in any way.
// Routes are exempt: they leave out synchronisation, and so run with the detector's reports turned off.
package replay
