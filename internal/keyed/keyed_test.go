package keyed

import (
	"runtime"
	"strconv"
	"sync"
	"testing"
)

func TestAKeyHasOneHolderAndIsThenForgotten(t *testing.T) {
	var (
		mutex  Mutex
		counts [3]int
		group  sync.WaitGroup
	)
	unlock := mutex.Lock("held throughout, and in nobody's way")
	for i := range 300 {
		group.Go(func() {
			defer mutex.Lock(strconv.Itoa(i % 3))()
			seen := counts[i%3]
			runtime.Gosched()
			counts[i%3] = seen + 1
		})
	}
	group.Wait()
	unlock()
	if counts != [3]int{100, 100, 100} || len(mutex.locks) != 0 {
		t.Errorf("counted %v, and %d keys are kept", counts, len(mutex.locks))
	}
}
