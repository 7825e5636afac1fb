module example.com/failover

go 1.26
