package recorder

import "os"

var noRoom []error

func diskSpace(*os.File) (free, total uint64) { return 0, 0 }
