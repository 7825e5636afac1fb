// Package golden keeps its own rewritten form under a golden-file test, so
// that a review shows how each change, to it or to ddgen, affects what is recorded.
package golden

// Merge passes on the values of a and b, until both are closed.
func Merge(a, b <-chan int) <-chan int {
	merged := make(chan int)
	done := make(chan bool)
	forward := func(from <-chan int) {
		for value := range from {
			merged <- value
		}
		done <- true
	}
	go forward(a)
	go forward(b)
	go func() {
		<-done
		<-done
		close(merged)
	}()
	return merged
}
