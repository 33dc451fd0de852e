// Package signals wakes the goroutines of this process that wait for something to change.
package signals

import "sync"

// Board holds the waiters, by the id of what they wait for. Its zero value is ready.
type Board struct {
	mu      sync.Mutex
	waiters map[chan struct{}][]string
}

// Watch returns a channel that holds a value once any of the ids has been raised.
func (b *Board) Watch(ids ...string) (raised <-chan struct{}, stop func()) {
	waiter := make(chan struct{}, 1)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiters == nil {
		b.waiters = map[chan struct{}][]string{}
	}
	b.waiters[waiter] = ids
	return waiter, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.waiters, waiter)
	}
}

// Raise wakes whoever watches id.
func (b *Board) Raise(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for waiter, ids := range b.waiters {
		for _, watched := range ids {
			if watched == id {
				select {
				case waiter <- struct{}{}:
				default:
				}
			}
		}
	}
}
