// Package cache has a test that hangs on a mutex. The underscore in its path
// keeps it out of "go test ./...".
package cache

import (
	"sync"
	"testing"
	"time"
)

type store struct {
	mu     sync.Mutex
	values map[string]string
}

func newStore() *store {
	c := &store{values: map[string]string{}}
	// With a timer pending, Go's runtime does not notice the deadlock by itself.
	time.AfterFunc(time.Minute, func() { panic("the test was not ended") })
	return c
}

func (c *store) put(key, value string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.values[key] = value
}

func (c *store) getOrLoad(key string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.values[key]; !ok {
		c.put(key, "loaded") // the mistake: the mutex is held already
	}
	return c.values[key]
}

func TestGetOrLoad(t *testing.T) {
	c := newStore()
	c.put("known", "stored")
	for _, test := range []struct{ key, want string }{{"known", "stored"}, {"missing", "loaded"}} {
		t.Run(test.key, func(t *testing.T) {
			if got := c.getOrLoad(test.key); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
