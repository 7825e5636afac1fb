package state

var total, limit int

func add(n int) { total += n }

func sum(c chan int) (n int) {
	for v := range c { // want `assigns \[n\] and reads \[\]`
		n += v
	}
	return n
}

// A replay sets what is flat and unchanged on its way to the loop.
func unchanged(c chan int, step int, table []int) {
	for { // want `assigns \[\] and reads \[table\]`
		c <- table[step] + limit
	}
}

func throughCallee(c chan int) {
	for v := range c { // want `assigns \[\] and reads \[&total\]`
		add(v)
	}
}

// Naming p at the head would keep what it pointed to.
func deadAtHead(c chan *int) {
	var p *int
	for { // want `assigns \[\] and reads \[\]`
		p = <-c
		*p = 1
	}
}

func onlyLiveFields(c chan int, pair struct{ used, unused *int }) {
	for { // want `reads \[pair.used\]`
		c <- *pair.used
	}
}

func addressed(c chan *int, n int) {
	for { // want `assigns \[\] and reads \[&n\]`
		c <- &n
	}
}

func outermostOnly(c chan int) {
	for range 3 { // want `loop 0`
		for range c {
		}
	}
	for range 3 { // does not communicate
	}
	for range c { // want `loop 1`
	}
}

func refused(c chan int, sequence func(func(int) bool)) {
	for range c { // want `it defers calls`
		defer add(1)
	}
	for v := range sequence { // want `it ranges over a function`
		c <- v
	}
	total := 0
	for range c { // want `a variable total that cannot be named`
		add(total)
	}
}

func reentered(c chan int) {
again:
	for range c { // want `a goto may lead back to it`
	}
	goto again
}
