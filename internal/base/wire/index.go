package wire

// The ends of the names of the files that partial replays keep beside a trace.
const (
	IndexSuffix = ".index" // the states and messages that an index replay read
	RouteSuffix = ".route" // the latest plan
)
