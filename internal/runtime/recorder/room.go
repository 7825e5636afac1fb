package recorder

import (
	"errors"
	"slices"
)

var errCrowded = errors.New("the disk is nearly full, and the rest is left to the program")

// LacksRoom reports whether err comes of a full disk, a quota or a limit on the size of files.
func LacksRoom(err error) bool {
	return errors.Is(err, errCrowded) || slices.ContainsFunc(noRoom, func(target error) bool { return errors.Is(err, target) })
}
