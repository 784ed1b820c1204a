# .ci/release builds all this into dist/.
version: 2
project_name: atfrun

before:
  hooks:
    - sh -c 'mkdir -p .generated && go build -o .generated/atfrun ./cmd/atfrun'
    - sh -c 'cd .generated && for shell in bash zsh fish; do ./atfrun completions $shell >atfrun.$shell || exit; done'
    - sh -c 'cd .generated && ./atfrun man >atfrun.1 && gzip -9nf <atfrun.1 >atfrun.1.gz'

builds:
  - main: ./cmd/atfrun
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets:
      - linux_amd64
      - linux_arm64
      - linux_386
      - darwin_amd64
      - darwin_arm64
      - windows_amd64
      - windows_arm64
      - netbsd_amd64
      - freebsd_amd64

archives:
  - wrap_in_directory: true
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - docs/*.md
      - { src: .generated/atfrun.1, dst: man, strip_parent: true }
      - { src: .generated/atfrun.*sh, dst: completions, strip_parent: true }

checksum:
  name_template: SHA256SUMS

nfpms:
  - formats: [deb]
    section: devel
    maintainer: The atfrun project
    homepage: https://github.com/atfrun/atfrun
    description: |-
      test runner for ATF and Kyua suites that leaves no process behind
      When a case is over, everything it started is gone, and atfrun says what that was.
      To have it act as kyua, atf-run, atf-report, atf-sh and atf-check, put /usr/lib/atfrun/bin first in PATH.
      For timeout, the directory is /usr/lib/atfrun/timeout.
    suggests: [gdb]
    contents:
      - { src: .generated/atfrun.1.gz, dst: /usr/share/man/man1/atfrun.1.gz }
      - { src: .generated/atfrun.bash, dst: /usr/share/bash-completion/completions/atfrun }
      - { src: .generated/atfrun.zsh, dst: /usr/share/zsh/vendor-completions/_atfrun }
      - { src: .generated/atfrun.fish, dst: /usr/share/fish/vendor_completions.d/atfrun.fish }
      - { src: README.md, dst: /usr/share/doc/atfrun/README.md }
      - { src: docs/*.md, dst: /usr/share/doc/atfrun/docs/ }
      # Outside PATH, so that they clash with nobody's kyua.
      - { type: symlink, src: /usr/bin/atfrun, dst: /usr/lib/atfrun/bin/kyua }
      - { type: symlink, src: /usr/bin/atfrun, dst: /usr/lib/atfrun/bin/atf-run }
      - { type: symlink, src: /usr/bin/atfrun, dst: /usr/lib/atfrun/bin/atf-report }
      - { type: symlink, src: /usr/bin/atfrun, dst: /usr/lib/atfrun/bin/atf-sh }
      - { type: symlink, src: /usr/bin/atfrun, dst: /usr/lib/atfrun/bin/atf-check }
      - { src: cmd/atfrun/internal/names/atf-sh.pc, dst: /usr/lib/atfrun/share/pkgconfig/atf-sh.pc }
      - { src: cmd/atfrun/internal/names/atf-sh.m4, dst: /usr/lib/atfrun/share/aclocal/atf-sh.m4 }
      # Apart, so that a PATH which has the others keeps its timeout.
      - { type: symlink, src: /usr/bin/atfrun, dst: /usr/lib/atfrun/timeout/timeout }

changelog:
  disable: true

release:
  disable: true
