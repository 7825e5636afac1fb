package job

// Values makes a replaying process read the values of variables and messages.
type Values struct {
	// Request says which values to append to File at each event, unless File is empty.
	Request, File string
	// Plan is a file of the cuts at which to write values to Results, unless it is empty.
	Plan, Results string
}
