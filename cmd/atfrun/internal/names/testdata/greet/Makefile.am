dist_bin_SCRIPTS = greet
EXTRA_DIST = Kyuafile

if WITH_ATF
check-local:
	./t_greet -l
	"$(KYUA)" test -k $(srcdir)/Kyuafile --build-root=.
endif
