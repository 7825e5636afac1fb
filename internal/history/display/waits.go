package display

const (
	pipeWritten = "for the other end of the pipe to write or close"
	pipeRead    = "for the other end of the pipe to read or close"
	response    = "for the response"
)

// knownWaits says what the well-known functions wait for, other than a lock. For the rest, the library's own names must do.
var knownWaits = map[[2]string]string{
	{"database/sql", "DB.conn"}:                                "for a connection of the pool",
	{"io", "pipe.read"}:                                        pipeWritten,
	{"io", "pipe.write"}:                                       pipeRead,
	{"net", "pipe.read"}:                                       pipeWritten,
	{"net", "pipe.write"}:                                      pipeRead,
	{"net/http", "Transport.getConn"}:                          "for a connection to the host",
	{"net/http", "persistConn.roundTrip"}:                      response,
	{"net/http", "http2ClientConn.roundTrip"}:                  response,
	{"net/http/internal/http2", "ClientConn.roundTrip"}:        response,
	{"golang.org/x/net/http2", "ClientConn.roundTrip"}:         response,
	{"golang.org/x/net/http2", "ClientConn.internalRoundTrip"}: response,
	{"os/exec", "Cmd.awaitGoroutines"}:                         "for the command's input and output to be copied",
	{"net/http", "Server.Shutdown"}:                            "for the server's handlers to return",
	{"net/http/httptest", "Server.Close"}:                      "for the server's handlers to return",
	{"golang.org/x/sync/errgroup", "Group.Wait"}:               "for the group's functions to return",
	{"golang.org/x/sync/errgroup", "Group.Go"}:                 "for a function to return, since the group is at its limit",
	{"golang.org/x/sync/semaphore", "Weighted.Acquire"}:        "for the semaphore to be released",
	{"golang.org/x/sync/singleflight", "Group.Do"}:             "for the call with the same key",
}

// LibraryWait returns the words that follow "waits" for a goroutine in a library's function, or "" if that is not well known.
func LibraryWait(importPath, function string) string {
	return knownWaits[[2]string{importPath, function}]
}
