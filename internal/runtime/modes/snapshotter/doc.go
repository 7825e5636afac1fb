// Package snapshotter takes snapshots of a running program.
//
// It keeps a model of the program (model.go) as a distributed system, whose processes are
// its goroutines and its channels, and lets a protocol of package algorithm run on it (system.go).
//
// Snapshot k's cut holds the events whose color is below k. Color flows along
// every edge of the history, both ways through each object, so the cut is
// consistent whatever the protocol does. The protocol decides who turns when, and
// works out what is in transit.
//
// No goroutine has to answer. Each shows its variables as it comes to an
// operation, and the one that takes the snapshot handles the control messages of all.
// So a goroutine that waits in a mutex or a system call neither spoils a snapshot nor stalls it.
//
// Libraries' goroutines and channels are processes like any other, but their messages trigger
// no snapshot, their values stay out of it, and a halt lets them run on.
//
// A finished snapshot is a Snapshot note whose payload is JSON, with values as in package valuejson:
//
//	{"number": 3, "algorithm": "li", "trigger": "messages" | "comment" | "call",
//	 "control": {"marker": 8, "report": 8}, "regions": 1, "pause": nanoseconds,
//	 "halted": false, "terminated": false, "deadlocked": false,
//	 "goroutines": [{"number": 2, "cut": 40, "site": 7, "blocked": true, "vars": {"balance": 990}}],
//	 "transit": [{"goroutine": 2, "seq": 39, "object": 4, "value": {"Amount": 10}}]}
//
// site and vars are absent for a goroutine that was between two operations of the user's. It writes the next variables that it
// shows as a Variables note, unless another such operation comes first. Only events in libraries lie between its cut and that note.
// If the variables came in time for the snapshot, "shown" is the Seq that such a note would have. For a goroutine
// that was in a library, "earlier" has the site and the vars of the latest operation at which it showed any.
package snapshotter
