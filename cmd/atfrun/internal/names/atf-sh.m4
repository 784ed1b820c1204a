# Installed by atfrun.
#
# Autoconf macros for a project whose tests are ATF shell programs. They need
# pkg-config's pkg.m4. Those for C and C++ come with libatf, and can be used
# beside these: both keep their findings in with_atf and found_atf_*.

# ATF_CHECK_SH([CONDITION])
#
# Substitutes ATF_SH, for the first line of a test program. CONDITION is a version
# as pkg-config takes it, such as ">= 0.17". If there is no such atf-sh, configure
# stops, unless ATF_ARG_WITH has made it optional.
AC_DEFUN([ATF_CHECK_SH], [
AC_REQUIRE([PKG_PROG_PKG_CONFIG])
AC_SUBST([ATF_SH])
found_atf_sh=no
atfrun_wanted="atf-sh[]m4_ifnblank([$1], [ $1])"
AS_IF([test "x$with_atf" != xno], [
  AC_MSG_CHECKING([for $atfrun_wanted])
  PKG_CHECK_EXISTS([$atfrun_wanted], [
    found_atf_sh=yes
    ATF_SH=`$PKG_CONFIG --variable=interpreter atf-sh`
    AC_MSG_RESULT([$ATF_SH])
  ], [
    AC_MSG_RESULT([no])
    AS_IF([test "x$with_atf" != xauto], [
      AC_MSG_ERROR([pkg-config does not find $atfrun_wanted; run "atfrun install-names DIR" and add DIR/share/pkgconfig to PKG_CONFIG_PATH])
    ])
  ])
])
])

# ATF_ARG_WITH
#
# Adds the option --with-atf, and the Automake conditional WITH_ATF, which holds
# if the tests can be built. It must follow the checks.
AC_DEFUN([ATF_ARG_WITH], [
m4_divert_once([DEFAULTS], [with_atf=auto])
AC_ARG_WITH([atf], [AS_HELP_STRING([--with-atf=yes|no|auto],
  [build the ATF tests; by default only if ATF is found])])
AM_CONDITIONAL([WITH_ATF],
  [test "x$found_atf_sh" = xyes || test "x$found_atf_c" = xyes || test "x$found_atf_cxx" = xyes])
])
