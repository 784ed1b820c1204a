#include "go_asm.h"
#include "textflag.h"

#define SYS_rt_sigaction 13
#define SYS_rt_sigprocmask 14
#define SYS_getpid 39
#define SYS_clone 56
#define SYS_exit 60
#define SYS_kill 62
#define SIG_SETMASK 2
#define MASK_SIZE 8

// func startTrial(sig syscall.Signal, handler *record, mask *signalMask) int
TEXT ·startTrial(SB), NOSPLIT, $0-32
	MOVL $const_sharingFlags, DI
	XORL SI, SI
	MOVL $SYS_clone, AX
	SYSCALL
	TESTQ AX, AX
	JZ child
	MOVQ AX, ret+24(FP)
	RET

	// The child runs on the parent's stack, so it must neither write to that nor return.
child:
	MOVL $SIG_SETMASK, DI
	MOVQ mask+16(FP), SI
	XORL DX, DX
	MOVL $MASK_SIZE, R10
	MOVL $SYS_rt_sigprocmask, AX
	SYSCALL
	MOVQ sig+0(FP), DI
	MOVQ handler+8(FP), SI
	MOVL $SYS_rt_sigaction, AX
	SYSCALL
	MOVL $SYS_getpid, AX
	SYSCALL
	MOVQ AX, DI
	MOVQ sig+0(FP), SI
	MOVL $SYS_kill, AX
	SYSCALL
	MOVQ AX, DI
exit:
	MOVL $SYS_exit, AX
	SYSCALL
	JMP exit
