package logging_test

import (
	"fmt"

	"github.com/ddgen/ddgen/logging"
)

// A client sends a request and takes a checkpoint. The reply depends on the
// interval before that checkpoint, so without the log the client would have to go back further.
func ExamplePolicy_Receive() {
	policy, _ := logging.ParsePolicy("domino")
	client, server := policy.Start(1, 0), policy.Start(2, 0)

	fmt.Println("log the request:", policy.Receive(&server, client))
	client = policy.Checkpoint(client, 1)
	fmt.Println("log the reply:", policy.Receive(&client, server))
	// Output:
	// log the request: false
	// log the reply: true
}
