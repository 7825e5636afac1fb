module example.com/memo

go 1.25
