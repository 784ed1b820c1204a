// Package bank hangs, for two minutes. The tests of package explain know its line numbers.
package bank

import (
	"os"
	"sync"
	"testing"
	"time"
)

type account struct{ sync.Mutex }

func (a *account) take() {
	a.Lock() // line 14
}

func TestMain(m *testing.M) {
	time.AfterFunc(2*time.Minute, func() { os.Exit(1) })
	m.Run()
}

func TestMutex(t *testing.T) {
	t.Run("once", func(*testing.T) {})
	never := make(chan int)
	for range 3 {
		go func() { <-never }() // line 26
	}
	t.Run("twice", func(*testing.T) {
		var a account
		a.take()
		a.take() // line 31
	})
}

func TestBusy(*testing.T) {
	go os.WriteFile(os.Getenv("READY"), nil, 0o666)
	spin()
}

func spin() {
	for { // line 41
	}
}
