package scope

import (
	"github.com/atfrun/atfrun/killtree/internal/kernel"
)

// A container is a mechanism whose kernel object can hold a tree to limits.
type container interface {
	// applyLimits applies the scope's limits, and reports whether the kernel took them.
	applyLimits() bool
	// takeAccount returns what the kernel has to tell since the last call.
	takeAccount() kernel.Account
}

// SetLimits implements [Controller].
func (s *Scope) SetLimits(limits kernel.Limits) (enforced bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limits = limits
	for _, m := range s.mechanisms {
		if c, ok := m.(container); ok {
			enforced = c.applyLimits() || enforced
		}
	}
	return enforced
}

// TakeAccount implements [Controller].
func (s *Scope) TakeAccount() kernel.Account {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.updateAccount()
	account := s.account
	s.account = kernel.Account{}
	return account
}

// updateAccount must be called before a container is given up.
func (s *Scope) updateAccount() {
	for _, m := range s.mechanisms {
		if c, ok := m.(container); ok {
			s.account.Add(c.takeAccount())
		}
	}
}
