package job

import "github.com/ddgen/ddgen/internal/base/valuefile"

// Values makes a replaying process append the values of variables and messages to File, unless that is empty.
type Values struct {
	File    string
	Request valuefile.Request // which values to write at every operation
	Plan    string            // if not empty, a file of [valuefile.Cut.Append]: the cuts at which to write them instead
}
