package main

import "testing"

func TestTransferNeedsFunds(t *testing.T) {
	from, to := openAccount(10), openAccount(0)
	if !transfer(from, to, 7) {
		t.Error("7 of 10 was refused")
	}
	if transfer(from, to, 7) {
		t.Error("7 of 3 was granted")
	}
	if left, moved := from.close(), to.close(); left != 3 || moved != 7 {
		t.Errorf("the balances are %d and %d, want 3 and 7", left, moved)
	}
}

func TestMoneyIsConserved(t *testing.T) {
	made, total := businessDay(5, 8, 100)
	if made == 0 || total != 5*openingBalance {
		t.Errorf("%d transfers left %d, want %d", made, total, 5*openingBalance)
	}
}
