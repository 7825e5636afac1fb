package main

import "math/rand/v2"

const peers = 5

// mesh is another network in every run: each peer sends to those that its state picks, over buffers of random sizes.
func mesh() any {
	var inboxes [peers]chan int
	for i := range inboxes {
		inboxes[i] = make(chan int, rand.IntN(3)*rand.IntN(5))
	}
	finished, hashes, stop := make(chan int, peers), make(chan int), make(chan int)
	for i := range inboxes {
		go peer(i, inboxes, finished, hashes, stop)
	}
	for range peers {
		<-finished
	}
	close(stop)
	hash := 0
	for range peers {
		hash = mix(hash, <-hashes)
	}
	return hash
}

func peer(id int, inboxes [peers]chan int, finished, hashes chan<- int, stop <-chan int) {
	for hash, left := rand.IntN(1000), rounds/2; ; {
		var out chan int
		if left > 0 {
			out = inboxes[(id+1+hash%(peers-1))%peers]
		}
		select {
		case out <- hash:
			if hash, left = mix(hash, left), left-1; left == 0 {
				finished <- id
			}
		case n := <-inboxes[id]:
			hash = mix(hash, n)
		case <-stop:
			hashes <- hash
			return
		}
	}
}
