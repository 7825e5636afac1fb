package trace

// Edit is a note that follows the Start of a goroutine which makes a change for
// the console. Payload describes the change, so that a replay can make it again.
const Edit Kind = 153
