package trace

// The events of the functions that --calls names. Their sites' Function says which.
const (
	Call   Kind = 53 // the function was entered
	Return Kind = 54 // it was left, after its own deferred calls. Value is 1 if by a panic
)
