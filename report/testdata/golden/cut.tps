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
tc-start: 1773480413.013000, nested
tc-end: 1773480413.013000, nested, failed, No result. This run is incomplete: the run was cut off before its end
tp-end: 1773480413.013000, fs/t_mkdir
tp-start: 1773480413.013000, fs/t_rename, 2
tc-start: 1773480413.013000, as_root
tc-end: 1773480413.013000, as_root, failed, No result. This run is incomplete: the run was cut off before its end
tc-start: 1773480413.013000, across_mounts
tc-end: 1773480413.013000, across_mounts, failed, No result. This run is incomplete: the run was cut off before its end
tp-end: 1773480413.013000, fs/t_rename
tp-start: 1773480413.013000, net/t_server, 2
tc-start: 1773480413.013000, shutdown
tc-end: 1773480413.013000, shutdown, failed, No result. This run is incomplete: the run was cut off before its end
tc-start: 1773480413.013000, start
tc-end: 1773480413.013000, start, failed, No result. This run is incomplete: the run was cut off before its end
tp-end: 1773480413.013000, net/t_server
tp-start: 1773480413.013000, net/t_dns, 1
tc-start: 1773480413.013000, lookup
tc-end: 1773480413.013000, lookup, failed, No result. This run is incomplete: the run was cut off before its end
tp-end: 1773480413.013000, net/t_dns
tp-start: 1773480413.013000, lib/t_parse, 1
tc-start: 1773480413.013000, deep
tc-end: 1773480413.013000, deep, failed, No result. This run is incomplete: the run was cut off before its end
tp-end: 1773480413.013000, lib/t_parse
tp-start: 1773480413.013000, lib/t_tap, 1
tc-start: 1773480413.013000, main
tc-end: 1773480413.013000, main, failed, No result. This run is incomplete: the run was cut off before its end
tp-end: 1773480413.013000, lib/t_tap
tp-start: 1773480413.013000, lib/t_missing, 0
tp-end: 1773480413.013000, lib/t_missing, No result. This run is incomplete: the run was cut off before its end
info: time.end, Sat Mar 14 09:26:53 UTC 2026
