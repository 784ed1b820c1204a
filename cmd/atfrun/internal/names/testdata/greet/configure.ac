AC_INIT([greet], [1])
AM_INIT_AUTOMAKE([foreign -Wall -Werror])
m4_ifndef([ATF_CHECK_SH], [m4_fatal([there is no ATF_CHECK_SH])])
ATF_CHECK_SH([>= 0.17])
ATF_ARG_WITH
AC_PATH_PROG([KYUA], [kyua], [false])
AC_CONFIG_FILES([Makefile])
AC_CONFIG_FILES([t_greet], [chmod +x t_greet])
AC_OUTPUT
