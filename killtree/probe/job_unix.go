//go:build unix

package probe

import "os"

const errNoJobs = unavailable("this system has no job objects")

func needJobs() error { return errNoJobs }

type jobHandle struct{}

func createJob(jobLimits) (jobHandle, error) { return jobHandle{}, errNoJobs }

func (jobHandle) assign(*os.Process) error { return errNoJobs }

func (jobHandle) terminate() error { return errNoJobs }

func (jobHandle) close() {}
