package trace

// The events of a program that was built with --net. An operation that fails is a NetError instead.
// All but NetLookup are on a connection or a listener, which is Unsure once the program has used its descriptor directly.
const (
	NetListen  Kind = 43 + iota // Object is the new listener, and Payload its endpoint
	NetDial                     // a dial began. Object is the new connection, and Payload the network, a space and the address
	NetConnect                  // the dial ended, or the program made a connection of a file. Payload is its endpoint
	NetAccept                   // Object is the new connection, and Payload its endpoint
	NetRead                     // Value bytes were read, and are the Payload. If Closed, the peer writes no more
	NetWrite                    // a write of Value bytes began. Payload is the first [WrittenKept] of them
	NetWritten                  // a write that had to wait ended, with Value bytes left unwritten
	NetClose                    // Value is 0, [ShutWrite] or [ShutRead]
	NetError                    // Payload is the error's text, a zero byte and its parts. Value as for NetWritten. If Expired, it timed out
	NetLookup                   // a name was resolved. Payload is the answers, each after a zero byte
)

// WrittenKept is how many bytes of each write a trace holds.
const WrittenKept = 256

// The values of a NetClose that closes one direction.
const (
	ShutWrite = 1 + iota
	ShutRead
)

// The classes of object that only --net records.
const (
	ClassConnection Class = 13 + iota // one end of a TCP or Unix stream
	ClassListener
)

// IsNetwork reports whether k is one of the events that --net records.
func (k Kind) IsNetwork() bool { return NetListen <= k && k <= NetLookup }
