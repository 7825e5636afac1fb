package main

import (
	"encoding/json"
	"fmt"
	"os"
)

// A config holds the settings of the service. Its file may leave any of them out.
type config struct {
	Listen  string `json:"listen"` // with port 0, the system picks one
	Workers int    `json:"workers"`
	Ledger  string `json:"ledger"` // the file to which orders are appended
}

// readConfig returns the settings in a file, or the defaults if path is empty.
func readConfig(path string) (config, error) {
	settings := config{Listen: "127.0.0.1:0", Workers: 4, Ledger: "ledger.jsonl"}
	if path == "" {
		return settings, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return config{}, err
	}
	defer file.Close()
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&settings); err != nil {
		return config{}, fmt.Errorf("%s: %w", path, err)
	}
	if settings.Workers < 1 {
		return config{}, fmt.Errorf("%s: workers is %d; give at least 1", path, settings.Workers)
	}
	return settings, nil
}
