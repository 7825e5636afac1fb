package questions

func live(string)    {}
func passing(string) {}
func use(...any)     {}

const debug = false

func straight(p *int) {
	live("p") // want `^live$`
	use(p)
	live("p") // want `^dead$`
	p = new(int)
	live("p") // want `^live$`
	use(p)
	live("p") // want `^dead$`
	_ = p
}

func loop(c chan *int, before, each *int) {
	for each = range c {
		live("each") // want `^live$`
		use(each, before)
		live("before") // want `^live$`
		live("each")   // want `^dead$`
		live("c")      // want `^live$`
	}
	live("before") // want `^dead$`
}

// A case assigns only if it is chosen.
func selected(a, b chan *int, p *int) {
	live("p") // want `^live$`
	select {
	case p = <-a:
	case <-b:
	}
	use(p)
}

func result() (p *int) {
	p = new(int)
	live("p") // want `^live$`
	return
}

// The constant may differ from one build to the next.
func dropped(p *int) {
	live("p") // want `^dead or live$`
	if debug {
		use(p)
	}
}

func words(request struct {
	id   int
	body []byte
}) {
	live("request") // want `^live$`
	use(request.body)
	live("request") // want `^partly live$`
	use(request.id + len(request.body))
}

func passings(flat, addressed, early, late, hidden int, pointer *int, large [100]int, text string) {
	label := "constant"
	early++
	go func() { use(early, late, label) }()
	late++
	use(&addressed)
	go func() { use(hidden) }()
	if debug {
		hidden++
	}
	passing("flat")      // want `^copied$`
	passing("label")     // want `^copied$`
	passing("early")     // want `^copied$`
	passing("pointer")   // want `^copied if live$`
	passing("text")      // want `^copied if live$`
	passing("addressed") // want `^address if live$`
	passing("late")      // want `^address if live$`
	passing("hidden")    // want `^left out$`
	passing("large")     // want `^left out$`
}
