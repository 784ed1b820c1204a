package scope

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

func init() {
	registerStrategy(Job, implementation{open: func(s *Scope) (mechanism, error) { return &jobObject{scope: s}, nil }, check: checkJobs})
}

func checkJobs() error {
	job, err := kernel.NewJob()
	if err != nil {
		return err
	}
	return job.Close()
}

// jobObject is the job strategy. A command is created suspended and begins only
// once it is in the job, so nothing that it starts is ever outside.
type jobObject struct {
	noopMechanism
	scope *Scope
	// job is nil until a command needs it.
	job *kernel.Job
	// keepSuspended says that the caller wants to resume this command itself.
	keepSuspended bool
	// dying holds the processes that were killed but not seen to exit. A process
	// leaves its job before it has closed its files.
	dying []proclist.Process
}

func (j *jobObject) beforeStart(cmd *exec.Cmd) (err error) {
	if j.job == nil {
		if j.job, err = kernel.NewJob(); err != nil {
			return jobError(err)
		}
		if j.scope.limits != (kernel.Limits{}) {
			j.applyLimits()
		}
	}
	j.keepSuspended = cmd.SysProcAttr.CreationFlags&windows.CREATE_SUSPENDED != 0
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED
	return nil
}

func (j *jobObject) afterStart(cmd *exec.Cmd) error {
	err := j.job.Assign(cmd.Process)
	if err == nil && !j.keepSuspended {
		err = kernel.ResumeProcess(cmd.Process)
	}
	if err != nil {
		return jobError(err)
	}
	return nil
}

func jobError(err error) error {
	return fmt.Errorf("strategy job: %v (the command was not run; choose walk)", err) //nolint:errorlint // its errno must not pass for the command's
}

func (j *jobObject) seeds(v systemView) ([]proclist.Process, error) {
	if j.job == nil {
		return nil, nil
	}
	members, err := findListed(j.job.PIDs)
	return slices.Concat(slices.DeleteFunc(members, isConsoleHost), j.dying, v.roots), err
}

// isConsoleHost recognises the process that Windows adds to the job of a command
// that needs a new console. It is killed with the rest, but is not reported as a
// leak.
func isConsoleHost(p proclist.Process) bool {
	if !strings.EqualFold(p.Name, "conhost.exe") {
		return false
	}
	exe, _ := p.Exe()
	system, _ := windows.GetSystemDirectory()
	return strings.EqualFold(exe, filepath.Join(system, p.Name))
}

func (j *jobObject) bulkKill(_ systemView, deadline time.Time) []proclist.Process {
	if !j.mayHaveMembers() {
		return nil
	}
	members, _ := j.seeds(systemView{}) // the walk that follows meets the same errors
	members = slices.DeleteFunc(members, isZombie)
	if j.job.Kill() != nil {
		return nil
	}
	kernel.Poll(deadline, j.job.Empty)
	// No process can leave a job, so all were killed. The next walk waits for the slow ones.
	j.dying = slices.DeleteFunc(slices.Clone(members), func(p proclist.Process) bool {
		return kernel.Poll(deadline, func() bool { return kernel.Exited(p.ID) })
	})
	return members
}

func (j *jobObject) mayHaveMembers() bool { return j.job != nil && !j.job.Empty() }

func (j *jobObject) applyLimits() bool {
	if j.job == nil {
		j.job, _ = kernel.NewJob() // if that fails, the next start says why
	}
	return j.job != nil && j.job.SetLimits(j.scope.limits) == nil
}

func (j *jobObject) takeAccount() kernel.Account {
	if j.job == nil {
		return kernel.Account{}
	}
	return j.job.TakeAccount()
}

// reset drops the job, on which a tree may have left limits or a hierarchy.
func (j *jobObject) reset() { _ = j.close() } // it is empty

func (j *jobObject) close() error {
	job := j.job
	if *j = (jobObject{scope: j.scope}); job == nil {
		return nil
	}
	return job.Close()
}
