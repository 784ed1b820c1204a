# usage
# shellcheck shell=sh disable=SC2016,SC1003,SC2123,SC3045
# Each paragraph runs with c as ATF's atf-check and as ours, and must print the same.
c; c -x; c -z true; c -s; c -o; c -- true; c -xsexit:0 true; c -; c true -s exit:1
c -s exit:0 -s exit:0 true | grep -v ^Executing

# bad statuses
for s in foo '' exit:256 exit:-1 exit:x 'exit: 0' exit:+0 exit:00 eq eq: ne not-eq:0 not-ne:0 \
	not-ignore signal:foo signal:KILL signal:stop not-not-exit; do c -s "$s" true; done

# signal names
ulimit -c 0
for s in hup:HUP int:INT quit:QUIT trap:TRAP abrt:ABRT kill:KILL segv:SEGV pipe:PIPE alrm:ALRM \
	term:TERM usr1:USR1 sigusr2:USR2; do c -s "not-signal:${s%:*}" -x "kill -${s#*:} \$\$"; done

# bad output checks
for o in foo '' not-save:x not-ignore not-not-empty empty:x inline file; do c -o "$o" true; done

# empty and ignore
for o in empty not-empty ignore; do
	c -o $o true; c -o $o echo a; c -o $o printf a; c -e $o true; c -e $o -x 'echo a >&2'
done
c printf '\0'

# file
printf 'a\nb\n' >f; mkdir d
for o in file:f not-file:f file:/dev/null file:missing not-file:missing; do
	c -o $o cat f; c -o $o echo a; c -e $o -x 'cat f >&2'
done
c -o file:d echo a | tail -n 1 # how ATF words this depends on its C++ library
echo a | c -o file:/dev/stdin echo a
c -o file:late -x 'echo a | tee late'

# diffs
seq 1 40 >f
c -o file:f seq 2 41; c -o file:f sed 's/^1.$/x/' f; c -o file:f sed '5d; 20s/$/!/; 35a\
new' f
c -o file:f true; c -o 'inline:a\n' printf a; c -o inline:a echo a

# inline
c -o 'inline:\a\b\e\f\n\r\t\v\\' printf '\a\b\033\f\n\r\t\v\\'
c -o 'inline:\0101\01012\0\08\0777\012' printf 'AA2\0\0008\377\n'
c -o 'inline:\101\x41\q\cz\' printf %s '\101\x41\q\z\'
c -o inline: true; c -o not-inline: true; c -o 'not-inline:a\n' echo a; c -o not-inline:a echo a
c -o "inline:$(printf '\377\200:é')" printf '\377\200:é'

# match
for o in match:b not-match:b 'match:^b$' match: 'match:^$' 'match:(' 'not-match:(' 'match:a.b'; do
	c -o "$o" true; c -o "$o" printf 'a\nb'; c -o "$o" printf 'a\n\nb\r\n'; c -o "$o" printf 'a\0b\n'
done
c -o "match:$(printf 'a\nb')" printf 'a\nb\n'
for o in 'match:^.$' 'match:^..$' 'match:^é$' 'match:[[:alpha:]]'; do LC_ALL=C.UTF-8 c -o "$o" echo é; done

# save
echo old text >f; c -o save:f echo a; cat f
c -e save:g -o save:h -x 'echo o; echo e >&2'; cat g h
c -o save:missing/f true; c -o save echo a; cat save
umask 077; c -o save:private true; find private -perm 600

# order
c -o save:1 -e save:2 false
c -o save:3 -e empty -e save:4 -x 'echo e >&2'
c -o match:x -o save:5 -o match:y echo z
ls

# finding the command
mkdir a b b/true; echo 'echo "$0" "$@"' | tee a/p >b/p; chmod +x b/p
c missing; c ''; c ./a; c a/p; c a/p/q; c -o save:o b/p 1 2; cat o
(PATH=a:b:$PATH; c p; c true); (PATH=a; c p); (cd b && PATH=: c -o ignore p); (unset PATH; c true)

# what the command inherits
printf 'in\n' | c -o 'inline:in\n' cat
c -x 'echo three >&3' 3>f; cat f
A='b c' c -o 'inline:b c\n' -x 'echo "$A"'
umask 027; c -x umask
c -o 'inline:b\n' -x 'echo aaaa; echo b >/dev/stdout'
ulimit -S -n 100; c -x 'ulimit -n'
c -x echo '"a' ' b"'
