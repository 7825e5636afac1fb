package endpoint

import "syscall"

const askArrived = syscall.TIOCINQ
