// Package worker has loops whose source does not show what they change.
package worker

import "fmt"

type Job interface{ Run() }

func Work(jobs <-chan Job) {
	for job := range jobs {
		job.Run()
	}
}

func Print(lines <-chan string) {
	for line := range lines {
		fmt.Println(line)
	}
}
