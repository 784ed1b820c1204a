package proclist

import "testing"

func TestLiveliestThreadSpeaksForItsProcess(t *testing.T) {
	for _, c := range []struct{ a, b, want State }{
		{Zombie, Zombie, Zombie},
		{Zombie, Exiting, Exiting},
		{Zombie, Stopped, Stopped},
		{Exiting, Stopped, Stopped},
		{Stopped, Sleeping, Sleeping},
		{Sleeping, Blocked, Blocked},
		{Blocked, Running, Running},
		{Stopped, Unknown, Unknown},
	} {
		if got, swapped := moreActive(c.a, c.b), moreActive(c.b, c.a); got != c.want || swapped != c.want {
			t.Errorf("%s and %s: got %s and %s, want %s", c.a, c.b, got, swapped, c.want)
		}
	}
}
