package recorder

import (
	"errors"
	"os"
	"slices"
)

var errCrowded = errors.New("the disk is nearly full, and the rest is left to the program")

// LacksRoom reports whether err comes of a full disk, a quota or a limit on the size of files.
func LacksRoom(err error) bool {
	return errors.Is(err, errCrowded) || slices.ContainsFunc(noRoom, func(target error) bool { return errors.Is(err, target) })
}

// canSpare reports whether the file can grow by size and still leave the program
// some of the disk: a twentieth, but no more than 64 MiB. If that is not known, it can.
func canSpare(file *os.File, size int) bool {
	free, total := diskSpace(file)
	return total == 0 || free >= uint64(size)+min(total/20, 64<<20)
}
