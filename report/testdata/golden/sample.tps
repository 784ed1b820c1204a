Content-Type: application/X-atf-tps; version="3"

info: atf.version, atfrun 1.0.0
info: tests.root, /usr/tests
info: time.start, Sat Mar 14 09:26:53 UTC 2026
info: uname.sysname, Linux
info: uname.nodename, builder
info: uname.release, 6.1.0
info: uname.version, #1 SMP
info: uname.machine, x86_64
tps-count: 7
tp-start: 1773480413.000000, fs/t_mkdir, 2
tc-start: 1773480413.000000, simple
tc-so:made a directory
tc-end: 1773480413.013000, simple, passed
tc-start: 1773480413.000000, nested
tc-so:step 1
tc-so:step 2
tc-so:[atfrun: 5000 bytes omitted]
tc-so:step 98
tc-so:step 99
tc-se:mkdir: a/b: No such file or directory
tc-se:atfrun: files left: a, log.txt
tc-se:atfrun: work directory kept: /tmp/atfrun.1/2
tc-end: 1773480413.341000, nested, failed, t_mkdir.c:42: mkdir("a/b") == 0 not met
tp-end: 1773480413.341000, fs/t_mkdir
tp-start: 1773480413.000000, fs/t_rename, 2
tc-start: 1773480413.000000, as_root
tc-end: 1773480413.013000, as_root, skipped, Requires root privileges
tc-start: 1773480413.013000, across_mounts
tc-end: 1773480413.026000, across_mounts, expected_signal, PR 1234: loses the mode
tp-end: 1773480413.026000, fs/t_rename
tp-start: 1773480413.341000, net/t_server, 2
tc-start: 1773480413.341000, shutdown
tc-se:atfrun: the body timed out after 2s, with 4 processes running:
tc-se:atfrun:   410 /bin/sh ./t_server shutdown  (/usr/bin/dash, sleeping in do_wait, CPU 20ms, 1.7 MiB)
tc-se:atfrun:   ├─ 411 ./server --name 'two words'  (sleeping in futex_wait, CPU 1.2s, 48.0 MiB)
tc-se:atfrun:   │  │  | #0  futex_wait ()
tc-se:atfrun:   │  │  | #1  pool_drain () at pool.c:88
tc-se:atfrun:   │  └─ 412 [worker]  (zombie)
tc-se:atfrun:   └─ 415 curl localhost:8080/quit  (sleeping in do_poll)
tc-end: 1773480415.342000, shutdown, failed, Test case timed out after 2 seconds
tc-start: 1773480413.013000, start
tc-se:atfrun: leaked 1 process:
tc-se:atfrun:   520 ./server -d
tc-end: 1773480414.114000, start, passed
tp-end: 1773480415.342000, net/t_server
tp-start: 1773480415.342000, net/t_dns, 1
tc-start: 1773480415.342000, lookup
tc-end: 1773480415.593000, lookup, passed
tp-end: 1773480415.593000, net/t_dns
tp-start: 1773480414.114000, lib/t_parse, 1
tc-start: 1773480414.114000, deep
tc-se:atfrun: 1 process survived and could not be killed:
tc-se:atfrun:   600 [sudo]
tc-se:atfrun:      operation not permitted
tc-se:atfrun: backtrace:
tc-se:atfrun: | #0  parse () at parse.c:7
tc-se:atfrun: | #1  main ()
tc-se:atfrun: warning: cannot remove the work directory: device busy
tc-end: 1773480414.127000, deep, failed, Premature exit; test case received signal 11 (core dumped)
tp-end: 1773480414.127000, lib/t_parse
tp-start: 1773480413.627000, lib/t_tap, 1
tc-start: 1773480413.627000, main
tc-se:atfrun: not ok 2 - rounds half up
tc-end: 1773480413.640000, main, failed, 1 of 3 tests failed
tp-end: 1773480413.640000, lib/t_tap
tp-start: 1773480415.593000, lib/t_missing, 0
tp-end: 1773480415.606000, lib/t_missing, Cannot find test program
info: time.end, Sat Mar 14 09:26:55 UTC 2026
