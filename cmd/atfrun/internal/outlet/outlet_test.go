package outlet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"testing"
	"testing/synctest"
)

func pipe(t *testing.T) (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	return reader, writer
}

func TestQueuedWritesReturnAtOnceAndArriveInOrder(t *testing.T) {
	reader, writer := pipe(t)
	g := newGroup()
	g.setQueueing(true)
	outlets := []*Outlet{g.borrow("stdout", writer), g.borrow("stderr", writer)}
	if outlets[0].queue != outlets[1].queue {
		t.Skip("this system cannot tell that two pipes are one")
	}
	var want bytes.Buffer
	for i := 0; want.Len() < 2*maxBehind; i++ {
		fmt.Fprintf(io.MultiWriter(&want, outlets[i/3%2]), "%0*d\n", i, i)
	}
	got := make([]byte, want.Len())
	if _, err := io.ReadFull(reader, got); err != nil || !bytes.Equal(got, want.Bytes()) || outlets[0].Flush() != nil {
		t.Errorf("the reader got something else, or %v", err)
	}
}

func TestFailureOfAQueuedWriteIsReported(t *testing.T) {
	reader, writer := pipe(t)
	reader.Close()
	g := newGroup()
	g.setQueueing(true)
	o := g.borrow("stdout", writer)
	failures := make(chan error)
	o.AfterFailure(func(err error) { failures <- err })
	fmt.Fprintln(o, "lost")
	failure := <-failures
	if _, err := fmt.Fprintln(o, "more"); failure == nil || !errors.Is(err, failure) || !errors.Is(o.Flush(), failure) {
		t.Errorf("the failure is %v, and the next write gave %v", failure, err)
	}
}

func TestReaderIsGivenUpOnOnlyAtItsLimit(t *testing.T) {
	for name, test := range map[string]struct{ ticksPerRead, wantTicks int }{
		"stopped": {1000, maxStalledTicks + 1},
		"slow":    {maxStalledTicks, maxWaitedTicks + 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := newGroup()
				o := g.newOutlet("stdout", nil, nil)
				reads := make(chan struct{})
				defer close(reads)
				for range 100 {
					o.queue.add(task{outlet: o, do: func() error { <-reads; return nil }})
				}
				for range 2 * maxWaitedTicks {
					g.countTick() // these do not count, since nothing waits yet
				}
				flushed := make(chan error, 1)
				go func() { flushed <- o.Flush() }()
				ticks := 0
				for synctest.Wait(); len(flushed) == 0; synctest.Wait() {
					if ticks > 0 && ticks%test.ticksPerRead == 0 {
						reads <- struct{}{}
						synctest.Wait()
					}
					g.countTick()
					ticks++
				}
				if err := <-flushed; ticks != test.wantTicks || !errors.Is(err, ErrUnread) {
					t.Errorf("got %v after %d ticks, want ErrUnread after %d", err, ticks, test.wantTicks)
				}
			})
		})
	}
}
