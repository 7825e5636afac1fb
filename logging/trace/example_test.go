package trace_test

import (
	"fmt"
	"log"

	"github.com/ddgen/ddgen/logging/trace"
)

// This counts the sends at each line of a run's first process, and prints the first message that was logged.
func ExampleFile_Causal() {
	paths, err := trace.List("testdata/version1-loops")
	if err != nil {
		log.Fatal(err)
	}
	file, err := trace.Open(paths[0])
	if err != nil {
		log.Fatal(err)
	}
	sends := map[int]int{}
	var message []byte
	for r, err := range file.Causal() {
		switch {
		case err != nil:
			log.Fatal(err)
		case r.Kind == trace.Send:
			sends[file.Site(r.Site).Line]++
		case r.Kind == trace.Message && message == nil:
			message, _ = file.AppendMessage(nil, r) // it stays nil if the value was withheld
		}
	}
	fmt.Println(sends, string(message), file.Close())
	// Output: map[1:1 24:12 33:12 72:1] {"Item":"tea","Count":1} <nil>
}
