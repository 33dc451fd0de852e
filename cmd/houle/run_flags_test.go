package main

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func TestUntilIsTheNextTimeThatTheClockShowsIt(t *testing.T) {
	paris, _ := time.LoadLocation("Europe/Paris")
	evening := time.Date(2027, time.March, 27, 22, 0, 0, 0, paris) // the clocks go forward that night
	for typed, want := range map[string]time.Duration{"07:00": 8 * time.Hour, "7:00": 8 * time.Hour, "23:30": 90 * time.Minute, "2h": 2 * time.Hour} {
		if got, err := parseUntil(typed, evening); err != nil || got.Sub(evening) != want {
			t.Errorf("%s: got %v, %v", typed, got, err)
		}
	}
	if _, err := parseUntil("7", evening); err == nil {
		t.Error("a bare number is ambiguous")
	}
}
