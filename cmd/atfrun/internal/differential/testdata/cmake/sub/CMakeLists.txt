t(passed_in_its_own_directory "test -f ../sub/CTestTestfile.cmake")
