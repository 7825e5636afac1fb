module indirect

go 1.26
