package clock_test

import (
	"fmt"
	"time"

	"github.com/ddgen/ddgen/clock"
)

func ExamplePrivate() {
	var c clock.Private
	c.Stop(time.Second) // at a breakpoint, for ten minutes
	c.Start(601 * time.Second)
	fmt.Println(c.Read(602 * time.Second))
	c.Advance(602*time.Second, 5*time.Second) // a message comes that was sent at 5s
	fmt.Println(c.Read(602 * time.Second))
	// Output:
	// 2s
	// 5s
}
