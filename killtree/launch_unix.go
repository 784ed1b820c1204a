//go:build unix

package killtree

import (
	"fmt"
	"os/exec"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/killtree/internal/supervisor"
)

func initSupervisor()        { supervisor.Init() }
func adoptOrphans()          { supervisor.AdoptOrphans() }
func checkSupervisor() error { return supervisor.Check() }

func (o Options) startTree(cmd *exec.Cmd, strategy func() scope.Strategy) (scope.Controller, *scope.Root, error) {
	if checkSupervisor() != nil {
		return startUnsupervised(cmd, strategy())
	}
	return supervisor.StandIn(cmd, strategy, o.Expendable)
}

func (o Options) newSlot(strategy scope.Strategy, epilogue []string) (slot, error) {
	if err := checkSupervisor(); err != nil {
		return nil, fmt.Errorf("cannot make a Supervisor: %w", err)
	}
	client, err := supervisor.Launch(strategy, epilogue, o.Expendable)
	if err != nil {
		return nil, err
	}
	return client, nil
}

func hasTerminal() bool {
	fd, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err == nil {
		unix.Close(fd)
	}
	return err == nil
}
