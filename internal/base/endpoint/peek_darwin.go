package endpoint

const askArrived = 0x4004667f // FIONREAD
