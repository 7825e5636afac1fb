package main

import "fmt"

var level = 1

type point struct{ x, y int }

func (p *point) double() { p.x *= 2 }

//go:noinline
func deep(frames int) int {
	var ballast [64]int
	if frames == 0 {
		return 0
	}
	return deep(frames-1) + ballast[frames%64]
}

// places has variables in registers, on the stack, on the heap and in the package.
func places() {
	rounds := make(chan int, 2)
	results := make(chan int, 3)
	rounds <- 1
	rounds <- 2
	close(rounds)
	total, origin, list, table, name := 0, point{1, 2}, make([]int, 3), map[string]int{"k": 1}, "plain"
	var anything any = 1
	origin.double()
	for round := range rounds {
		select {
		case results <- round:
			total += round + deep(1000)
		default:
		}
	}
	fmt.Println(total, origin.x, origin.y, list[1], table["k"], name, anything, level)
}
