// Package restore reads and writes the state of loops in a replay.
//
// An index replay ([Index], index*.go) executes a whole recording, and writes down the state at each
// checkpoint, each message, and who shares memory with whom. A replay that follows a route
// ([Follow], route*.go) restores such states, checks them, and stands in for the goroutines that
// it leaves out. Package planner makes the route; docs/checkpoints.md explains all three.
//
// Both kinds of replay leave out or add synchronisation, so they run with the race
// detector's reports turned off, and this package does not hide from it.
package restore
